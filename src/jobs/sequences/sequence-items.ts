import { Decimal } from 'decimal.js';
import { pick, uniqBy } from 'es-toolkit';
import { computeHash } from '../../common/hash.js';
import { summarizeEffects } from '../../plan/approval/review/effect-views.js';
import { buildEffects, type Effects } from '../../plan/index.js';
import { describeRisks } from '../../plan/policy/approval-rules.js';
import { computeRequestHash } from '../../plan/request-hash.js';
import type { JobAssessment } from '../job-kind.js';
import type { Job } from '../job.js';
import { NO_USAGE, omitEmptyEffects } from '../planning/effect-totals.js';
import type { SequencePlan, SequenceStep, StepItem } from './sequence.js';

const NO_MEMBER = { shm_user_id: null, user_service_id: null, remna_user_id: null };
const UNDO_NOTE =
  'If a step fails, the compensating steps run. After job_control cancels the job, ops_undo plans them.';

/** The bound on one or more steps. Steps that repeat an effect count once. */
export function getDeclaredEffects({ subject }: SequencePlan, steps: SequenceStep[]): Effects {
  const descriptions = uniqBy(
    steps.flatMap(({ effects = {} }) => Object.entries(effects).map(([kind, text]) => ({ [kind]: text }))),
    (each) => JSON.stringify(each),
  );
  const monthlyCost = Decimal.sum(0, ...steps.map((step) => step.monthlyCost ?? 0)).toNumber();
  return { ...buildEffects({ subject, descriptions }), monthlyCost };
}

export function createItems(job: Job, plan: SequencePlan, steps: SequenceStep[]): StepItem[] {
  return steps.map((step, position) => ({
    position,
    step: job.stepTools.indexOf(step.tool ?? ''),
    member: NO_MEMBER,
    status: 'pending',
    claimCount: 0,
    planned: {
      subjects: [plan.subject],
      effects: omitEmptyEffects(getDeclaredEffects(plan, [step])),
      amount: 0,
      locks: [],
      diff: [{ path: 'step', to: step.name }],
      requestHash: computeHash([job.id, step.name]),
    },
    data: { ...pick(step, ['name', 'acquires', 'releases']), isCompensation: 'compensates' in step },
  }));
}

export function assessSteps(job: Job, plan: SequencePlan, steps: SequenceStep[]): JobAssessment {
  const effects = getDeclaredEffects(plan, steps);
  const usage = { ...NO_USAGE, monthlyCost: effects.monthlyCost };
  const { outline, cost, downtime, checks, warnings, followUps } = plan;
  const notes = [cost, downtime, checks, [...warnings, ...followUps].join(' ')];
  return {
    requestHash: computeRequestHash(job),
    quotaUsage: usage,
    dailyUsage: usage,
    approvalReasons: [],
    risks: describeRisks(effects),
    subjects: [plan.subject],
    effects: summarizeEffects(effects),
    summary: {
      steps: [],
      sample: [],
      preview: { steps: job.undoes ? steps.map(({ name }) => name) : outline },
    },
    sideEffects: job.undoes
      ? ['Each step runs only where the state is still as the cancelled job left it.']
      : notes.filter((note): note is string => Boolean(note)),
    undo: { possible: false, note: job.undoes ? 'It runs compensating steps only.' : UNDO_NOTE },
  };
}
