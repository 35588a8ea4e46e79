import type { Freshness } from '../../../../plan/approval/freshness-checker.js';
import type { PlanHeadline } from '../../../api/write-headline.js';
import { getJson } from '../../api.js';
import { POLL_INTERVAL_MS, useResource } from '../../use-resource.js';

/** Each check reads the backends. A later plan is checked when it is opened. */
const MAX_CHECKED_PLANS = 10;

export function useStalePlanIds(plans: PlanHeadline[]): string[] {
  const planIds = plans
    .filter(({ job_steps }) => !job_steps)
    .slice(0, MAX_CHECKED_PLANS)
    .map(({ plan_id }) => plan_id);
  return useResource(planIds.join(), () => findStalePlanIds(planIds), POLL_INTERVAL_MS.slow).data ?? [];
}

/** One request at a time, so that a hung backend does not occupy all of the browser's connections. */
async function findStalePlanIds(planIds: string[]): Promise<string[]> {
  const stalePlanIds: string[] = [];
  for (const planId of planIds) {
    const { state } = await getJson<Freshness>(`v1/console/plans/${planId}/freshness`);
    if (state === 'stale') stalePlanIds.push(planId);
  }
  return stalePlanIds;
}
