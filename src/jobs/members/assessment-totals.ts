import { sum, union } from 'es-toolkit';
import { computeHash } from '../../common/hash.js';
import { summarizeEffects } from '../../plan/approval/review/effect-views.js';
import { describeRisks } from '../../plan/policy/approval-rules.js';
import type { QuotaUsage } from '../../plan/policy/quota.js';
import type { EffectSummary } from '../../plan/write-output.js';
import type { PlannedWrite } from '../job.js';
import { addEffectSummaries, mergeEffects, NO_USAGE, sumUsage } from '../planning/effect-totals.js';
import { removeSpecifics } from './exclusion.js';
import type { MemberWrite } from './member-drafter.js';
import type { MemberItem } from './segment-job.js';

/** The state of an assessment after some pages. Its size does not depend on the number of members. */
export interface AssessmentTotals {
  /** The number of members read or, for an undo, the position of the last item read. */
  cursor: number;
  itemCount: number;
  quotaUsage: QuotaUsage;
  dailyUsage: QuotaUsage;
  effects: EffectSummary;
  steps: { included: number; leftOut: Record<string, number> }[];
  sample: string[];
  sideEffects: string[];
  risks: string[];
  /** The first note of a write that can be undone, and of one that cannot. */
  undoNotes: { possible?: string; impossible?: string };
  requestHash: string;
}

const SAMPLE_SIZE = 3;
const MAX_SIDE_EFFECTS = 20;
const MAX_REASONS = 8;
const MAX_NAME_LENGTH = 40;

export function createTotals(stepCount: number): AssessmentTotals {
  return {
    cursor: 0,
    itemCount: 0,
    quotaUsage: NO_USAGE,
    dailyUsage: NO_USAGE,
    effects: {},
    steps: Array.from({ length: stepCount }, () => ({ included: 0, leftOut: {} })),
    sample: [],
    sideEffects: [],
    risks: [],
    undoNotes: {},
    requestHash: '',
  };
}

export function addPage(
  previous: AssessmentTotals,
  items: MemberItem[],
  writes: MemberWrite[],
): AssessmentTotals {
  const totals = structuredClone(previous);
  for (const { step, planned, reason = 'other' } of items) {
    const counts = totals.steps[step];
    if (!counts) continue;
    const hasRoom = Object.hasOwn(counts.leftOut, reason) || Object.keys(counts.leftOut).length < MAX_REASONS;
    const key = hasRoom ? reason : 'other';
    if (planned) counts.included++;
    else counts.leftOut[key] = (counts.leftOut[key] ?? 0) + 1;
    if (planned && totals.sample.length < SAMPLE_SIZE) totals.sample.push(describeWrite(planned));
  }
  for (const { undo } of writes.map(({ draft }) => draft))
    totals.undoNotes[undo.possible ? 'possible' : 'impossible'] ??= undo.note;

  const parts = writes.flatMap((write) => write.parts);
  const plannedItems = items.filter(({ planned }) => planned);
  const effects = mergeEffects(parts.map((part) => part.effects));
  const users = new Set(plannedItems.map(getUserKey)).size;
  const sideEffects = new Set([
    ...totals.sideEffects,
    ...writes.flatMap(({ draft }) => draft.sideEffects.map(generalizeSideEffect)),
  ]);
  return {
    ...totals,
    itemCount: totals.itemCount + items.length,
    quotaUsage: sumUsage([
      totals.quotaUsage,
      { ...sumUsage(parts.map(({ quotaUsage }) => quotaUsage)), users },
    ]),
    dailyUsage: sumUsage([totals.dailyUsage, ...parts.map(({ dailyUsage }) => dailyUsage)]),
    effects: addEffectSummaries(totals.effects, summarizeEffects(effects)),
    sideEffects: [...sideEffects].filter(Boolean).slice(0, MAX_SIDE_EFFECTS),
    risks: union(totals.risks, describeRisks(effects)).slice(0, MAX_REASONS),
    requestHash: computeHash([totals.requestHash, plannedItems.map(({ planned }) => planned?.requestHash)]),
  };
}

export function countIncluded({ steps }: AssessmentTotals): number {
  return sum(steps.map(({ included }) => included));
}

/** As for a single write, the accounts count where there are any, and otherwise the clients. */
function getUserKey({ planned, member }: MemberItem): string {
  const account = planned?.subjects.find(({ type }) => type === 'account');
  return account ? `account ${account.id}` : `client ${member.shm_user_id}`;
}

/** A draft's sentence is about its own few members, so its ids and figures would mislead. */
function generalizeSideEffect(text: string): string {
  const generalized = removeSpecifics(text);
  if (generalized === text) return text;
  return /^(Panel user # is|# of the #|Left out)/.test(generalized)
    ? ''
    : `For some members: ${generalized.replaceAll('#', '…')}`;
}

function describeWrite({ subjects, amount }: PlannedWrite): string {
  const names = subjects
    .slice(0, 2)
    .map(({ type, id, name }) => `${type} ${id} ${JSON.stringify(name.slice(0, MAX_NAME_LENGTH))}`);
  return [...names, ...(amount ? [`amount ${amount}`] : [])].join(', ');
}
