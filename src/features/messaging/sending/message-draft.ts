import { computeHash } from '../../../common/hash.js';
import { type Draft, NO_EFFECTS } from '../../../plan/index.js';
import { createClientSubject } from '../../../shm/domain/subjects.js';
import type { ComposedMessage, MessageComposer } from '../content/message-composer.js';
import type { MessageChange, MessagePayload } from './message-change.js';
import type { MessageKind } from './message.repository.js';

/** The first of `messages` is the preview. */
export function buildMessageDraft(
  kind: MessageKind,
  { text, placeholders, externalLinks }: MessageComposer,
  messages: ComposedMessage[],
): Draft<MessageChange, MessagePayload> {
  const recipients = messages.map(({ recipient }) => recipient);
  const userIds = recipients.map(({ client }) => client.user_id);
  const subjects = recipients.map(({ client }) => createClientSubject(client));
  const secretClauses = placeholders
    .filter(({ isSecret }) => isSecret)
    .map(({ name }) => `, with their own ${name}`);
  const description = `A ${kind} message is sent to the client${secretClauses.join('')}.`;
  const normalizedText = text.source.toLowerCase().replace(/\s+/g, ' ');
  return {
    target: { system: 'shm', id: userIds.length === 1 ? userIds[0] : undefined },
    subjects,
    effects: {
      ...NO_EFFECTS,
      messageSent: subjects.map((subject) => ({ subject, description, externalLinks })),
    },
    locks: userIds.map((id) => `shm:client:${id}`),
    before: {},
    after: { channels: recipients[0]?.contacts.map(({ channel }) => channel), ...messages[0]?.preview },
    // Amounts and dates are left out: a message is filled with those of the time at which it is sent.
    preconditions: {
      contacts: recipients.map(({ contacts }) => computeHash(contacts)),
      service: recipients.map(({ service }) => service?.user_service_id ?? null),
      externalLinks,
    },
    sideEffects: [],
    undo: { possible: false, note: 'A message cannot be recalled.' },
    // The filled text too, since a composite service and its child have the same link and expiry.
    deduplicationKeys: messages.flatMap(({ recipient: { client, service }, content }) =>
      [[normalizedText, service?.user_service_id], ...(service ? [content.text] : [])].map(
        (identity) => `shm:message:${client.user_id}:${computeHash(identity)}`,
      ),
    ),
    change: { kind, userIds },
    payload: new Map(
      messages.map(({ recipient: { client, contacts }, content }) => [
        client.user_id,
        { ...content, contacts },
      ]),
    ),
  };
}
