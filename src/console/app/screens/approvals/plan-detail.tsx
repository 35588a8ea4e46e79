import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { DeferredOutcome } from '../../../../plan/approval/author-confirmer.js';
import type { Freshness } from '../../../../plan/approval/freshness-checker.js';
import type { PlanReview } from '../../../../plan/approval/review/plan-reviewer.js';
import { postJson } from '../../api.js';
import { Card } from '../../components/data.js';
import { ActionError, Loaded, Notice, ServerText, type Tone } from '../../components/feedback.js';
import { formatPerson, formatTime } from '../../i18n/format.js';
import { findLabel, messages } from '../../i18n/index.js';
import { useAction } from '../../use-action.js';
import { POLL_INTERVAL_MS, useJson } from '../../use-resource.js';
import { PlanHistory } from '../journal/write-entry.js';
import { type Decision, DecisionBar } from './decision-bar.js';
import { PlanChanges } from './plan-changes.js';
import { PlanConsequences, PlanEffects, PlanSentence } from './plan-effects.js';
import { PlanMembers } from './plan-members.js';

const FRESHNESS_TONES: Record<Freshness['state'], Tone> = {
  current: 'good',
  stale: 'bad',
  unchecked: 'warn',
  per_member: 'neutral',
};

export function PlanDetail({ planId }: { planId: string }): VNode {
  const review = useJson<PlanReview>(`v1/approvals/${planId}`);
  const action = useAction();
  const [confirmation, setConfirmation] = useState<DeferredOutcome>();
  const submitDecision = (decision: Decision, body?: object): void =>
    action.run(async () => {
      const result = await postJson<{ confirmation?: DeferredOutcome }>(
        `v1/approvals/${planId}/${decision}`,
        body,
      );
      setConfirmation(result.confirmation);
    });
  const closureCode = review.error?.code.startsWith('plan_') ? review.error.code : undefined;
  const feedback = (
    <>
      <ActionError action={action} />
      {confirmation && !['applied', 'started'].includes(confirmation.status) && (
        <Notice tone="bad">
          <ServerText>{confirmation.message}</ServerText>
        </Notice>
      )}
    </>
  );

  if (closureCode)
    return (
      <>
        {feedback}
        <Notice tone="info">{findLabel(messages.errors, closureCode)}</Notice>
        <PlanHistory planId={planId} />
      </>
    );
  return (
    <Loaded resource={review}>
      {(plan) => (
        <OpenPlan plan={plan} feedback={feedback} isBusy={action.isRunning} onDecision={submitDecision} />
      )}
    </Loaded>
  );
}

interface OpenPlanProps {
  plan: PlanReview;
  feedback: VNode;
  isBusy: boolean;
  onDecision: (decision: Decision, body?: object) => void;
}

function OpenPlan({ plan, feedback, isBusy, onDecision }: OpenPlanProps): VNode {
  const { data, error } = useJson<Freshness>(
    `v1/console/plans/${plan.plan_id}/freshness`,
    POLL_INTERVAL_MS.slow,
  );
  const freshness: Freshness | undefined = error && data?.state !== 'stale' ? { state: 'unchecked' } : data;
  const firstVersion = useRef(plan.version).current;
  const rejection = plan.rejected_before;
  return (
    <article class="stack">
      <Card>
        <h2>
          <PlanSentence plan={plan} />
        </h2>
        <p class="muted">{messages.plans.plannedBy(formatPerson(plan.by), formatTime(plan.expiresAt))}</p>
        <Notice tone={freshness ? FRESHNESS_TONES[freshness.state] : 'neutral'}>
          {messages.freshness[freshness?.state ?? 'checking']}{' '}
          {freshness?.message && <ServerText>{freshness.message}</ServerText>}
        </Notice>
        {plan.version !== firstVersion && <Notice tone="warn">{messages.plans.revised}</Notice>}
        {rejection && (
          <Notice tone="warn">
            {messages.plans.rejectedBefore(formatPerson(rejection.by))}{' '}
            {rejection.reason && <q>{rejection.reason}</q>}
          </Notice>
        )}
        {plan.stated_reason && (
          <p>
            <span class="muted">{messages.plans.statedReason}:</span> <q>{plan.stated_reason}</q>
          </p>
        )}
        <h3>{messages.plans.effects}</h3>
        <PlanEffects plan={plan} />
      </Card>
      <PlanChanges plan={plan} />
      {Boolean(plan.job?.steps.length) && <PlanMembers planId={plan.plan_id} />}
      <PlanConsequences plan={plan} />
      <DecisionBar plan={plan} freshness={freshness} isBusy={isBusy} onDecision={onDecision}>
        {feedback}
      </DecisionBar>
    </article>
  );
}
