import type { AccessChange, Effect, PaymentStatus } from '../../../plan/index.js';
import { hasExpired } from '../expiry.js';
import { createAccessChange, createServiceSubject, getPaymentStatus } from '../subjects.js';
import type { ServiceWithChildren, ServiceWithWithdrawals } from './service-withdrawals.service.js';

export function hasPaidTime(service: ServiceWithWithdrawals): boolean {
  return getPaymentStatus(service) === 'paid';
}

/** A queued period is paid for or was granted, so a service that has one is not proven unpaid. */
export function getPaymentStatusWithQueue(service: ServiceWithWithdrawals): PaymentStatus {
  const payment = getPaymentStatus(service);
  return payment === 'unpaid' && service.queued.length > 0 ? 'unknown' : payment;
}

/** For a service that billing is about to block or remove. With `auto_bill` off, an operator kept it running. */
export function getLapsedPaymentStatus(service: ServiceWithWithdrawals): PaymentStatus {
  return hasExpired(service) && service.auto_bill && service.queued.length === 0 ? 'unpaid' : 'unknown';
}

/** The service and its unbilled children, which follow its status. */
export function listAccessChanges(
  { service, children }: ServiceWithChildren,
  description: string,
  payment: PaymentStatus = getPaymentStatusWithQueue(service),
): AccessChange[] {
  const unbilledChildren = children.filter(({ current }) => !current);
  return [service, ...unbilledChildren].map((each) => createAccessChange(each, description, payment));
}

/** What a removal ends: running services, and paid time that a stopped one could still use. */
export function listRemovedAccess(context: ServiceWithChildren): AccessChange[] {
  const { service, children } = context;
  const description = 'The service is removed.';
  const hasAccess = (each: ServiceWithWithdrawals): boolean =>
    each.status === 'ACTIVE' || getPaymentStatusWithQueue(each) !== 'unpaid';
  const payment = hasExpired(service) ? getLapsedPaymentStatus(service) : undefined;
  return [
    ...(hasAccess(service) ? listAccessChanges(context, description, payment) : []),
    ...children
      .filter((child) => child.current && hasAccess(child))
      .map((child) => createAccessChange(child, 'The child service is removed without a refund.')),
  ];
}

export function createRemovalEffect(service: ServiceWithWithdrawals): Effect {
  return { subject: createServiceSubject(service), description: 'It deletes a service permanently.' };
}
