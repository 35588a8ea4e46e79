import { ToolError } from '../../../toolkit/index.js';
import type { BillingTariff } from '../../api/tariff.repository.js';
import type { ServiceWithWithdrawals } from '../billing/service-withdrawals.service.js';

export function requireStatus(
  { user_service_id, status }: ServiceWithWithdrawals,
  allowed: ServiceWithWithdrawals['status'][],
  remedy?: string,
): void {
  if (allowed.includes(status)) return;
  throw new ToolError(
    'precondition_failed',
    `user_service_id=${user_service_id} is ${status}; the action requires ${allowed.join(' or ')}`,
    {
      remedy: status === 'PROGRESS' ? 'A task for it has not finished; spool_inspect shows it.' : remedy,
    },
  );
}

/** SHM skips a service without a withdrawal, and bills a child according to its parent's expiry. */
export function requireOwnBilling({ user_service_id, parent, current }: ServiceWithWithdrawals): void {
  if (parent !== null)
    throw new ToolError(
      'precondition_failed',
      `user_service_id=${user_service_id} is a child service; use its parent, user_service_id=${parent}`,
    );
  if (!current)
    throw new ToolError(
      'precondition_failed',
      `user_service_id=${user_service_id} has no withdrawal, so SHM would ignore the action`,
    );
}

const BILLED_STATUSES: ServiceWithWithdrawals['status'][] = ['ACTIVE', 'BLOCK', 'NOT PAID'];

export function requireChangeable(
  service: ServiceWithWithdrawals,
  tariff: BillingTariff,
  allowOwnTariff = false,
): void {
  requireOwnBilling(service);
  requireStatus(service, BILLED_STATUSES);
  if (tariff.service_id === service.service_id && !allowOwnTariff)
    throw new ToolError(
      'no_change',
      `No change: user_service_id=${service.user_service_id} already has service_id=${tariff.service_id}`,
    );
  if (tariff.deleted)
    throw new ToolError('precondition_failed', `Tariff service_id=${tariff.service_id} is deleted`);
}

export function requireNotRemoved({ user_service_id, status }: ServiceWithWithdrawals): void {
  if (status === 'REMOVED')
    throw new ToolError('precondition_failed', `user_service_id=${user_service_id} is REMOVED`);
}
