export interface ReceivedMail {
  from: string;
  recipients: string[];
  /** The headers and the body, as they were transmitted. */
  content: string;
}

/** `drop_response` stores the mail and closes the connection. A reply, such as `451 4.3.0 Try later`, refuses it. */
export type SmtpFault = 'drop_response' | `${number} ${string}`;

/** A submission server that stores mail and relays none. */
export class SmtpState {
  readonly login = 'sandbox';
  readonly password = 'sandbox-smtp-password';
  readonly mails: ReceivedMail[] = [];
  /** The reply to RCPT TO by address, such as `550 5.1.1 User unknown`. */
  readonly recipientReplies = new Map<string, string>();
  /** Each applies to one mail, after its content has arrived. */
  readonly faults: SmtpFault[] = [];

  listMailsTo(address: string): ReceivedMail[] {
    return this.mails.filter(({ recipients }) => recipients.includes(address));
  }
}
