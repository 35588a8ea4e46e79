import { ToolError } from '../../../toolkit/index.js';
import type { BillingColumn, Withdrawal } from '../../api/withdrawal.schema.js';
import { hasExpired } from '../expiry.js';
import type { ServiceWithWithdrawals } from './service-withdrawals.service.js';

/** What billing_refund_service has returned for a period, and has not been undone. */
export interface ManualRefund {
  amount: number;
  planId: string;
}

/** Shared by every write that refunds the withdrawal, so that an unsettled one blocks the others. */
export function getRefundKey(withdrawId: number): string {
  return `shm:refund:${withdrawId}`;
}

/** Refuses a write that makes SHM refund a period for which `refund` was already paid. */
export function rejectSecondRefund(
  { user_service_id }: ServiceWithWithdrawals,
  refund: ManualRefund | null,
): void {
  if (!refund) return;
  throw new ToolError(
    'precondition_failed',
    `The period of user_service_id=${user_service_id} was refunded before: ${refund.amount} was returned, and SHM would refund it again`,
    {
      remedy: `Run ops_undo with plan_id=${refund.planId} first, or use schedule_change or cancel_at_period_end, which refund nothing.`,
    },
  );
}

export function getRefundablePeriod(service: ServiceWithWithdrawals): Withdrawal<BillingColumn> {
  const { current, user_service_id } = service;
  if (!current?.withdraw_date)
    throw new ToolError(
      'precondition_failed',
      `user_service_id=${user_service_id} has no paid period to refund`,
    );
  if (wasEndedEarly(service, current))
    throw new ToolError(
      'precondition_failed',
      `The period of user_service_id=${user_service_id} was refunded before: it was ended early, and SHM settles that itself`,
      { remedy: 'To credit more deliberately, use billing_adjust.' },
    );
  if (current.total <= 0)
    throw new ToolError(
      'precondition_failed',
      `No cash to refund: withdraw_id=${current.withdraw_id} of user_service_id=${user_service_id} has total=${current.total}`,
    );
  return current;
}

/** A full refund leaves `end_date` in the future; a prorated one rewrites `months` to the time that was used. */
function wasEndedEarly(
  service: ServiceWithWithdrawals,
  { end_date, months }: Withdrawal<BillingColumn>,
): boolean {
  if (!hasExpired(service) || service.config.no_money_back) return false;
  // An order can be for several periods at once.
  const isWholePeriod = months === service.period || (months > service.period && Number.isInteger(months));
  return !isWholePeriod || Date.parse(service.expire ?? '') < Date.parse(end_date ?? '');
}
