import { pickBy } from 'es-toolkit';
import type { DiffRow } from './draft.js';
import { isWaitingForApproval, type Plan } from './plan.js';
import { summarizeEffects } from './approval/review/effect-views.js';
import type { AuthorSummary, PlanOutput, RollbackCall } from './write-output.js';

const MAX_AUTHOR_DIFF_ROWS = 100;
const MAX_AUTHOR_JOB_SIDE_EFFECTS = 4;

/** A plan in a listing. Redact it before it is shown. */
export type PlanSummary = Omit<AuthorSummary, 'effects'>;

export function toPlanSummary(plan: Plan): PlanSummary {
  const {
    id,
    tool,
    target,
    author,
    input,
    undoes,
    diff,
    sideEffects,
    undo,
    quotaUsage,
    approval,
    expiresAt,
  } = plan;
  return {
    plan_id: id,
    tool,
    target,
    by: author.name,
    expiresAt,
    approval: approval && { waiting: isWaitingForApproval(plan), ...approval },
    rejected_before: plan.rejectedBefore,
    undoes,
    input,
    diff,
    sideEffects,
    stakes: pickBy(quotaUsage, (value) => value !== 0),
    undo,
    job: plan.job?.summary,
    apply_when_approved: plan.confirmedBy && true,
  };
}

/** For the plan's author, whose context is limited: effects as counts, and the first rows of a long diff. */
export function toAuthorSummary(plan: Plan): AuthorSummary {
  // The diff of a job repeats its summary, for the approver.
  if (plan.job) {
    const sideEffects = plan.sideEffects.slice(0, MAX_AUTHOR_JOB_SIDE_EFFECTS);
    return { ...toPlanSummary(plan), diff: [], sideEffects, effects: plan.job.effects };
  }
  const omittedCount = plan.diff.length - MAX_AUTHOR_DIFF_ROWS;
  const diff =
    omittedCount > 0
      ? [{ path: 'rows_not_shown', to: omittedCount }, ...plan.diff.slice(0, MAX_AUTHOR_DIFF_ROWS)]
      : plan.diff;
  return { ...toPlanSummary(plan), diff, effects: summarizeEffects(plan.effects) };
}

export function toPlanResult(plan: Plan, approvalInstructions: string): PlanOutput {
  const { by: _by, input: _input, ...summary } = toAuthorSummary(plan);
  const why = isWaitingForApproval(plan) ? 'Apply it, which first needs a person to approve it' : 'Apply it';
  const confirmation =
    plan.job && isWaitingForApproval(plan)
      ? { arguments: { plan_id: plan.id, apply_when_approved: true }, why: 'Have the approval start it' }
      : { arguments: { plan_id: plan.id }, why };
  return {
    status: 'plan',
    ...summary,
    before: plan.before,
    after: plan.after,
    rollback: toRollbackCall(plan),
    hint: `Nothing has changed yet. ${isWaitingForApproval(plan) ? approvalInstructions : ''}`.trim(),
    next: [{ tool: 'ops_confirm', ...confirmation }],
  };
}

export function toRollbackCall({ id, undo }: Pick<Plan, 'id' | 'undo'>): RollbackCall | undefined {
  return undo.possible ? { method: 'TOOL', path: 'ops_undo', body: { plan_id: id } } : undefined;
}

/** For a terminal or a dialog. Values are quoted as JSON, so a customer's text cannot pass for one of our lines. */
export function formatPlanText(
  {
    tool,
    target,
    by,
    input,
    undoes,
    approval,
    diff,
    sideEffects,
    stakes,
    undo,
    apply_when_approved,
  }: Partial<PlanSummary>,
  details: string[] = [],
): string {
  const formatDiffRow = ({ path, from, to }: DiffRow): string =>
    `  ${JSON.stringify(path).slice(1, -1)}: ${JSON.stringify(from) ?? '(none)'} -> ${JSON.stringify(to) ?? '(none)'}`;
  return [
    `${undoes ? 'Undo of ' : ''}${tool} on ${target?.system} ${JSON.stringify(target?.id) ?? ''}${by ? `, planned by ${by}` : ''}`,
    // The target may be a client, and then only the arguments say which of its services is meant.
    ...(input && !undoes ? [`Arguments: ${JSON.stringify(input)}`] : []),
    ...(diff ?? []).map(formatDiffRow),
    ...details,
    ...(apply_when_approved ? ['Approval applies it at once, as its author asked.'] : []),
    ...Object.entries(stakes ?? {}).map(([quota, value]) => `Quota usage, ${quota}: ${value}`),
    ...(sideEffects ?? []).map((effect) => `! ${effect}`),
    `Undo: ${undo?.note}`,
    ...(approval ? [`Needs approval: ${approval.reason}`] : []),
  ].join('\n');
}
