import { orderBy } from 'es-toolkit';
import type { CategoryRules } from './category-rules.js';

export interface PayingService {
  user_service_id: number;
  status: string;
  category: string | null;
  parent: number | null;
  expiresAt: number | null;
}

export const STOPPED_STATUSES: ReadonlySet<string> = new Set(['BLOCK', 'NOT PAID', 'REMOVED']);

export function isStopped({ status }: { status: string }): boolean {
  return STOPPED_STATUSES.has(status);
}

/** Whether `service` may pay for its client's shared account. In doubt it does, so that the client is not cut off. */
export function mayPayForSharedAccount(
  { category, parent }: Pick<PayingService, 'category' | 'parent'>,
  categories: CategoryRules,
): boolean {
  const isAddOn = parent !== null && categories.getEvidence(category) === 'no_create_event';
  return !isAddOn && !categories.isOtherProduct(category);
}

/**
 * The service that a client's shared account is compared with: the one that entitles it for longest. Undefined if
 * there is none, or if that service's category is not known to get an account. `services` must be all of the client's.
 */
export function selectGoverningService<S extends PayingService>(
  services: readonly S[],
  categories: CategoryRules,
): S | undefined {
  const [governing] = orderBy(
    services.filter((service) => mayPayForSharedAccount(service, categories)),
    [
      (service) => Number(!isStopped(service)),
      ({ category }) => Number(categories.expectsAccount(category) === true),
      ({ status }) => Number(status === 'ACTIVE'),
      ({ status, expiresAt }) => expiresAt ?? (status === 'ACTIVE' ? Infinity : 0),
      ({ user_service_id }) => user_service_id,
    ],
    ['desc'],
  );
  return governing && categories.expectsAccount(governing.category) ? governing : undefined;
}
