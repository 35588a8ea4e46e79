import type { Backend } from '../../settings/variables.js';

/** A record that a write concerns. The approver sees its name, and the journal finds the write by its id. */
export interface Subject {
  system: Backend;
  /** `client`, `service`, `account`, `node`, `host`, `server`, `template`, or another singular resource name. */
  type: string;
  id: string | number;
  /** Customers write some names, so it is shown as quoted data and never spliced into a description. */
  name: string;
}

/** `unpaid` only when it is proven; anything less is `unknown`, which the policy treats as `paid`. */
export type PaymentStatus = 'paid' | 'unpaid' | 'unknown';

export interface Effect {
  subject: Subject;
  /** One sentence on what happens to `subject`, without customer-written text. */
  description: string;
}

/** One entry for each panel account or SHM service. */
export interface AccessChange extends Effect {
  payment: PaymentStatus;
  /** For an account: when its access would have ended without this write, in epoch ms; 0 if it had none. */
  accessEndMs?: number;
}

export interface ValueMovement extends Effect {
  asset: 'balance' | 'bonus' | 'time';
  direction: 'to_customer' | 'from_customer';
  /** Positive, with time at the tariff's price. Null refuses money as over the cap, and marks time as unpriced. */
  amount: number | null;
  /** What the caps count instead, where `amount` is an estimate. */
  maxAmount?: number | null;
  /** For `time`. */
  days?: number;
  /** For `time` on an account that can then connect, and that billing will not disconnect: its expiry, in epoch ms. */
  unbilledUntilMs?: number;
  /** For `balance` and `bonus`: what the client is left with. */
  resultingBalance?: number;
}

/** One entry for each client that is sent a message. */
export interface OutgoingMessage extends Effect {
  /** The hosts and Telegram names in it that are not the operator's. */
  externalLinks: string[];
}

/** What a write does, whichever tool makes it. Caps and approval are derived from this alone. */
export interface Effects {
  /** Can connect now and will not, or will lose access earlier than paid for. */
  accessRemoved: AccessChange[];
  /** Brought back to what billing says, and nothing more. */
  accessRestored: AccessChange[];
  valueMoved: ValueMovement[];
  /** The change in monthly list price of hosting; null when that cannot be established, which refuses. */
  monthlyCost: number | null;
  /** A host, node or running server that is in use, or might be, stops working or is removed. */
  infrastructureDisrupted: Effect[];
  /** Customers, credentials or DNS are pointed at an address that they did not use before. */
  trafficRedirected: Effect[];
  /** Data, credentials or a choice that no undo restores. A write is not irreversible merely for lacking an undo. */
  irreversible: Effect[];
  /** A protection, backup or firewall is lifted. */
  safeguardRemoved: Effect[];
  /** A template or another script that the system will run. */
  codeChanged: Effect[];
  /** What it does cannot be established, which counts as the worst case. */
  unpredictable: Effect[];
  /** Absent from the plans and attempts that an earlier release stored. */
  messageSent?: OutgoingMessage[];
}

export const NO_EFFECTS: Readonly<Effects> = {
  accessRemoved: [],
  accessRestored: [],
  valueMoved: [],
  monthlyCost: 0,
  infrastructureDisrupted: [],
  trafficRedirected: [],
  irreversible: [],
  safeguardRemoved: [],
  codeChanged: [],
  unpredictable: [],
  messageSent: [],
};

export function getSubjectKey({ system, type, id }: Omit<Subject, 'name'>): string {
  return `${system}:${type}:${id}`;
}
