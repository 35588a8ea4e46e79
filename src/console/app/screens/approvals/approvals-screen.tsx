import type { VNode } from 'preact';
import type { PlanHeadline } from '../../../api/write-headline.js';
import { Empty, Loaded } from '../../components/feedback.js';
import { HeadlineLink } from '../../components/write-summary.js';
import { messages } from '../../i18n/index.js';
import { formatLink, type Route } from '../../router.js';
import { useJson } from '../../use-resource.js';
import { PlanDetail } from './plan-detail.js';
import { useStalePlanIds } from './use-stale-plan-ids.js';

export function ApprovalsScreen({ route: { id } }: { route: Route }): VNode {
  const plans = useJson<PlanHeadline[]>('v1/console/plans');
  const stalePlanIds = useStalePlanIds(plans.data ?? []);
  return (
    <div class={id ? 'split has-detail' : 'split'}>
      <div class="list stack">
        <Loaded resource={plans}>
          {(headlines) =>
            headlines.length === 0 ? (
              <Empty>{messages.plans.none}</Empty>
            ) : (
              headlines.map((headline) => (
                <HeadlineLink
                  key={headline.plan_id}
                  headline={headline}
                  href={formatLink(`approvals/${headline.plan_id}`)}
                  isCurrent={headline.plan_id === id}
                  isStale={stalePlanIds.includes(headline.plan_id)}
                />
              ))
            )
          }
        </Loaded>
      </div>
      <div class="detail stack">
        {id && (
          <a class="back" href={formatLink('approvals')}>
            ← {messages.plans.list}
          </a>
        )}
        {id ? (
          <PlanDetail key={id} planId={id} />
        ) : (
          Boolean(plans.data?.length) && <Empty>{messages.plans.select}</Empty>
        )}
      </div>
    </div>
  );
}
