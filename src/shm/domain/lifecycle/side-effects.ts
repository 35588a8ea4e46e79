import type { Bill } from '../billing/bill.js';
import type { ServiceBillingContext } from '../billing/billing-context.service.js';
import type { Settlement } from '../billing/model/settlement.js';
import type { ServiceWithWithdrawals } from '../billing/service-withdrawals.service.js';

/** A sentence of a plan's `sideEffects`, or false where it does not apply. */
export type SideEffect = string | false;

export function describeCharge({ charged, partial }: Bill): SideEffect {
  if (partial) return 'The funds do not cover a whole period, so SHM spends all of them on a shorter one.';
  return (
    charged.total > 0 &&
    `SHM charges up to ${charged.total}, bonus first, and keeps it even if provisioning fails.`
  );
}

/** Completes "The client is". */
export function describeShortfall({ shortfall }: Bill): string {
  return shortfall ? `${shortfall} short` : 'short';
}

export function describeSettlement(
  { expected }: Settlement,
  { service }: ServiceBillingContext,
): SideEffect[] {
  return [
    expected > 0 && `SHM returns about ${expected} for the unused time.`,
    expected < 0 && `SHM takes about ${-expected} more, since it prices the used time without the discount.`,
    service.config.no_money_back && 'The tariff forbids refunds, so nothing is returned for unused time.',
  ];
}

export function describeEvent(event: string, boundEvents: string[]): string {
  return boundEvents.includes(event)
    ? `SHM's worker then runs the ${event} event. Its success does not prove that the panel applied it; check with provisioning_diagnose.`
    : `No ${event} event is bound to this tariff's category, so no event updates the panel.`;
}

export function describeDiscardedQueue({ queued }: ServiceWithWithdrawals): SideEffect {
  return (
    queued.length > 0 && `The periods queued for it (${queued.length}), such as free days, will never start.`
  );
}

export function describeReactivation({ auto_bill }: ServiceWithWithdrawals): SideEffect {
  return (
    auto_bill &&
    'Once it has expired, any later payment or bonus reactivates it and is spent on it, and if none does SHM deletes it after 10 days by default. set_auto_bill 0 prevents both.'
  );
}
