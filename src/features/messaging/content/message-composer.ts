import { uniq } from 'es-toolkit';
import { MAX_TELEGRAM_TEXT_LENGTH } from '../../../channels/telegram.client.js';
import { ToolError } from '../../../toolkit/index.js';
import type { Recipient } from '../recipients/recipient.js';
import { findLinks } from './link-finder.js';
import { MessageTemplate } from './message-template.js';
import type { Placeholder } from './placeholder.js';

export interface MessageContent {
  subject: string;
  text: string;
}

export interface ComposedMessage {
  recipient: Recipient;
  /** With the secret values. */
  content: MessageContent;
  /** With each secret placeholder left unfilled. */
  preview: MessageContent;
}

const MAX_DEFAULT_SUBJECT_LENGTH = 78;

/** Fills one text and subject for each recipient. The constructor validates both. */
export class MessageComposer {
  readonly text: MessageTemplate;
  readonly placeholders: Placeholder[];
  /** The same for every recipient, so one approval covers a whole job. */
  readonly externalLinks: string[];
  private readonly subject: MessageTemplate | undefined;

  constructor(
    { text, subject }: { text: string; subject?: string },
    known: ReadonlyMap<string, Placeholder>,
    private readonly isOperatorLink: (link: string) => boolean,
  ) {
    this.text = new MessageTemplate('text', text, known);
    this.subject = subject === undefined ? undefined : new MessageTemplate('subject', subject, known);
    const secret = this.subject?.placeholders.find(({ isSecret }) => isSecret);
    if (secret)
      throw new ToolError(
        'invalid_input',
        `subject cannot hold {${secret.name}}, since mail servers log subjects`,
      );
    this.placeholders = uniq([...this.text.placeholders, ...(this.subject?.placeholders ?? [])]);
    this.externalLinks = this.findExternalLinks(this.subject?.source ?? '', this.text.source);
  }

  async composeMessage(recipient: Recipient): Promise<ComposedMessage> {
    const values = new Map<string, string>();
    const visibleValues = new Map<string, string>();
    for (const placeholder of this.placeholders) {
      const value = await placeholder.resolveValue(recipient);
      values.set(placeholder.name, value);
      if (!placeholder.isSecret) visibleValues.set(placeholder.name, value);
    }

    const text = this.text.renderText(values);
    if (text.length > MAX_TELEGRAM_TEXT_LENGTH)
      throw recipient.createRefusal(
        'too_long',
        `would get a text of ${text.length} characters, and the limit is ${MAX_TELEGRAM_TEXT_LENGTH}`,
      );
    const textWithoutSecrets = this.text.renderText(
      new Map(values.keys().map((name) => [name, visibleValues.get(name) ?? ''])),
    );
    const subject =
      this.subject?.renderText(visibleValues).replace(/\s+/g, ' ') ?? createSubject(textWithoutSecrets);
    if (
      !this.findExternalLinks(subject, textWithoutSecrets).every((link) => this.externalLinks.includes(link))
    )
      throw recipient.createRefusal(
        'value_forms_link',
        'has a value that forms a link with the text beside its placeholder; add a space',
      );
    return {
      recipient,
      content: { subject, text },
      preview: { subject, text: this.text.renderText(visibleValues) },
    };
  }

  private findExternalLinks(subject: string, text: string): string[] {
    return findLinks(`${subject}\n${text}`).filter((link) => !this.isOperatorLink(link));
  }
}

/** The first line, cut between words. */
function createSubject(text: string): string {
  const line = (text.trim().split('\n')[0] ?? '').trim();
  if (line.length <= MAX_DEFAULT_SUBJECT_LENGTH) return line;
  return `${line.slice(0, line.lastIndexOf(' ', MAX_DEFAULT_SUBJECT_LENGTH) + 1)}…`;
}
