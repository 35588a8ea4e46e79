import type { Recipient } from '../recipients/recipient.js';

export interface Placeholder {
  /** In lower case, without the braces. */
  name: string;
  /** Its value reaches the recipient alone: never a preview, a subject, a plan or the journal. */
  isSecret?: boolean;
  /** Its value depends on the service, so a job sends a message for each service of a client. */
  isPerService?: boolean;
  /** Writes nothing. Throws `recipient.createRefusal()` where the value cannot be established. */
  resolveValue(recipient: Recipient): Promise<string> | string;
}
