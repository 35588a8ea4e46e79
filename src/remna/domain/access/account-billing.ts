import type { PaymentStatus, Subject } from '../../../plan/index.js';
import type { PanelUser } from '../../api/panel-user.schema.js';

export interface AccountBilling {
  payment: PaymentStatus;
  /** The SHM client and service behind the account; empty when they are not known. */
  owners: Subject[];
  /** When the paid time ends, with the installation's usual offset, in ISO 8601. Null when unknown or open-ended. */
  paidUntil: string | null;
  /** The tariff's list price for one day; null when there is none. */
  pricePerDay: number | null;
  /** Whether billing will still end the account's access. It does not act again on a stopped service. */
  isEnforcedByBilling: boolean;
  /** False where renewals do not move the panel's expiry, so that any date that is set there ends access. */
  isExpiryRenewed: boolean;
}

export const UNKNOWN_BILLING: AccountBilling = {
  payment: 'unknown',
  owners: [],
  paidUntil: null,
  pricePerDay: null,
  isEnforcedByBilling: false,
  isExpiryRenewed: false,
};

/** Billing data comes from SHM, so a feature provides this token from a global module. */
export abstract class AccountBillingDirectory {
  /**
   * By panel user id, read live. An omitted account has `UNKNOWN_BILLING`, as all do without SHM. Throws
   * `UpstreamError` if SHM cannot be read, so that an outage is not mistaken for a missing price.
   */
  abstract findBilling(accounts: readonly PanelUser[]): Promise<Map<number, AccountBilling>>;
}
