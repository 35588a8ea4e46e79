import { Decimal } from 'decimal.js';
import type { PaymentStatus } from '../../../plan/index.js';
import { computeHoursCost } from '../../../shm/domain/billing/model/pricing.js';
import type { ServiceWithWithdrawals } from '../../../shm/domain/billing/service-withdrawals.service.js';
import { hasExpired } from '../../../shm/domain/expiry.js';

/** `computeHoursCost` rounds to cents, an error that would multiply with the number of days. */
const PRICE_SCALE = 1_000_000;

export function classifyPayment(service: ServiceWithWithdrawals): PaymentStatus {
  const { status, expire, current } = service;
  const hasTimeLeft = expire !== null && !hasExpired(service);
  switch (status) {
    case 'ACTIVE':
      // After its expiry it is waiting for SHM's worker, which may renew it.
      return hasExpired(service) ? 'unknown' : 'paid';
    case 'BLOCK':
      if (hasExpired(service)) return 'unpaid';
      return hasTimeLeft || current?.withdraw_date ? 'paid' : 'unknown';
    case 'NOT PAID':
    case 'REMOVED':
      return hasTimeLeft ? 'unknown' : 'unpaid';
    default:
      return 'unknown';
  }
}

/** Before discounts, and from the current withdrawal where there is one, as `service_grant_days` counts. */
export function computePricePerDay(service: ServiceWithWithdrawals): number | null {
  const { cost, qnt } = service.current ?? { cost: service.cost, qnt: 1 };
  const scaledPrice = computeHoursCost(new Decimal(cost).times(qnt).times(PRICE_SCALE), service, 24);
  return scaledPrice ? scaledPrice / PRICE_SCALE : null;
}
