import { Semaphore } from 'es-toolkit';
import { parseEmailAddress } from '../common/email-address.js';
import type { Mailbox, SmtpUrl } from '../settings/channel-values.js';
import { UpstreamError } from '../upstream/upstream-error.js';
import { createDeadlineSignal, type Delivery, type RequestOptions } from './delivery.js';
import { retryUnsent } from './retry-unsent.js';
import { runSmtpSession, type Submission } from './smtp-session.js';

export interface Mail {
  to: string;
  subject: string;
  text: string;
  /** Adds a `List-Unsubscribe` header that names the sender's address. */
  isPromotional?: boolean;
}

const MAX_CONNECTIONS = 4;

/** Sends plain-text mail to one recipient at a time. */
export class SmtpClient {
  private readonly connections = new Semaphore(MAX_CONNECTIONS);

  constructor(
    private readonly server: SmtpUrl,
    private readonly sender: Mailbox,
  ) {}

  async sendMail(mail: Mail, options: RequestOptions): Promise<Delivery> {
    const to = parseEmailAddress(mail.to);
    if (to === undefined) return { outcome: 'unreachable', detail: 'the recipient is not one email address' };
    const deadline = Date.now() + options.timeoutMs;
    const signal = createDeadlineSignal(options);
    const submission = await this.composeMail({ ...mail, to });
    await this.connections.acquire();
    try {
      await retryUnsent(() => runSmtpSession(this.server, signal, submission), deadline);
      return { outcome: 'sent' };
    } catch (error) {
      if (!(error instanceof UpstreamError)) throw error;
      const { detail } = error.failure;
      if (error.disposition === 'lost') return { outcome: 'unknown', detail };
      if (isMailboxRejected(error)) return { outcome: 'unreachable', detail };
      throw error;
    } finally {
      this.connections.release();
    }
  }

  /** Connects and signs in, and sends nothing. */
  verifyConnection(options: RequestOptions): Promise<void> {
    return runSmtpSession(this.server, createDeadlineSignal(options));
  }

  private async composeMail({ to, subject, text, isPromotional }: Mail): Promise<Submission> {
    const { default: MailComposer } = await import('nodemailer/lib/mail-composer');
    const from = this.sender.address;
    const composer = new MailComposer({
      from: this.sender,
      to: { name: '', address: to },
      subject: subject.replace(/[\s\p{Cc}]+/gu, ' '),
      text,
      headers: {
        'Auto-Submitted': 'auto-generated',
        ...(isPromotional && { 'List-Unsubscribe': `<mailto:${from}?subject=unsubscribe>` }),
      },
      disableFileAccess: true,
      disableUrlAccess: true,
    });
    return { envelope: { from, to }, content: await composer.compile().build() };
  }
}

/** A refusal to relay (5.7.x) or of the sender (5.1.7, 5.1.8) also comes at RCPT TO, and is not the recipient's fault. */
function isMailboxRejected({ failure: { endpoint, status = 0, code } }: UpstreamError): boolean {
  if (endpoint !== 'RCPT TO') return false;
  return code ? /^5\.(1\.(?![78]$)|2\.)/.test(code) : status >= 550 && status <= 553;
}
