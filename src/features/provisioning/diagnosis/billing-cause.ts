import * as z from 'zod';
import type { Service } from '../../../shm/api/service.repository.js';
import { predictActivationCost } from '../../../shm/domain/billing/model/shortfall.js';
import type { BillingSnapshot } from '../../../shm/domain/billing/model/snapshot.js';

export const BILLING_CAUSE = z.lazy(() =>
  z.object({
    cause: z.enum(['unpaid', 'stopped', 'not_started']),
    due: z.number().nullish().describe('The cost of activation; null when unknown'),
    shortfall: z.number().nullish().describe('The payment that starts it; null when none does, or unknown'),
    auto_bill: z.boolean().optional(),
  }),
);

export type BillingCause = z.infer<typeof BILLING_CAUSE>;

/** Determines the billing reason why `service` is not active. Without `snapshot`, the amounts are null. */
export function determineBillingCause(service: Service, snapshot: BillingSnapshot | undefined): BillingCause {
  const isExpired = service.expire === null || Date.parse(service.expire) <= Date.now();
  if (service.status === 'BLOCK' && !isExpired) return { cause: 'stopped' };
  if (service.status !== 'BLOCK' && service.status !== 'NOT PAID') return { cause: 'not_started' };

  const id = service.user_service_id;
  const cost = snapshot?.services.some(({ user_service_id }) => user_service_id === id)
    ? predictActivationCost(snapshot, id)
    : { due: null, shortfall: null };
  return { cause: 'unpaid', ...cost, auto_bill: service.auto_bill };
}
