import type { VNode } from 'preact';
import type { PlanReview } from '../../../../plan/approval/review/plan-reviewer.js';
import { Card, Fields } from '../../components/data.js';
import { Badge, ServerText } from '../../components/feedback.js';
import { EffectBadges, SubjectName, WriteSentence } from '../../components/write-summary.js';
import { getAction } from '../../../api/write-action.js';
import { messages } from '../../i18n/index.js';
import { describeEffect } from '../../i18n/sentences.js';

const MAX_SENTENCE_SUBJECTS = 3;
/** Longer lists are collapsed, under their totals. */
const MAX_OPEN_ROWS = 8;

interface PlanProps {
  plan: PlanReview;
}

export function PlanSentence({ plan: { tool, input, undoes, subjects, job } }: PlanProps): VNode {
  const write = {
    tool,
    action: getAction(input),
    undoes,
    subjects: subjects.slice(0, MAX_SENTENCE_SUBJECTS),
    subject_count: subjects.length,
    job_steps: job?.steps,
  };
  return <WriteSentence write={write} />;
}

export function EffectTotals({ plan }: PlanProps): VNode {
  if (plan.effects.length === 0) return <p>{messages.plans.noEffects}</p>;
  return (
    <p class="large">
      {(plan.job || plan.effects.length > 1) && <span class="muted">{messages.plans.inTotal}</span>}
      <EffectBadges effects={plan.effect_totals} />
    </p>
  );
}

export function PlanEffects({ plan }: PlanProps): VNode {
  const { subjects } = plan;
  const effects = plan.effects.filter(({ subject }) => subject);
  const effectList = (
    <ul class="rows effects large">
      {effects.map((effect, index) => (
        <li key={index}>
          <span>
            <Badge tone={describeEffect(effect).tone}>{describeEffect(effect).text}</Badge>{' '}
            {effect.subject && <SubjectName subject={effect.subject} />}
          </span>
          <ServerText>{effect.description}</ServerText>
        </li>
      ))}
    </ul>
  );
  return (
    <>
      {/* A sole row needs no total. The monthly cost has no subject, so only the totals show it. */}
      {(effects.length !== 1 || plan.effects.length > 1) && <EffectTotals plan={plan} />}
      {effects.length > MAX_OPEN_ROWS ? (
        <details>
          <summary>
            {messages.plans.eachEffect} ({effects.length})
          </summary>
          {effectList}
        </details>
      ) : (
        effects.length > 0 && effectList
      )}
      {subjects.length > MAX_SENTENCE_SUBJECTS && (
        <details>
          <summary>
            {messages.plans.subjects} ({subjects.length})
          </summary>
          <ul class="rows">
            {subjects.map((subject, index) => (
              <li key={index}>
                <SubjectName subject={subject} />
              </li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}

export function UndoNote({ plan: { undo } }: PlanProps): VNode {
  return (
    <p>
      <strong>{messages.plans[undo.possible ? 'reversible' : 'irreversible']}</strong>{' '}
      <ServerText>{undo.note}</ServerText>
    </p>
  );
}

export function PlanConsequences({ plan }: PlanProps): VNode {
  return (
    <Card title={messages.plans.consequences}>
      {plan.sideEffects.length > 0 && (
        <ul lang="en">
          {plan.sideEffects.map((text) => (
            <li key={text}>{text}</li>
          ))}
        </ul>
      )}
      <UndoNote plan={plan} />
      {plan.approval && (
        <p>
          <strong>{messages.plans.approvalReason}:</strong> <ServerText>{plan.approval.reason}</ServerText>
        </p>
      )}
      <h3>{messages.plans.arguments}</h3>
      <Fields value={plan.input} />
      <p class="muted">
        <code>
          {plan.tool} · {plan.plan_id}
        </code>
      </p>
    </Card>
  );
}
