import { omit } from 'es-toolkit';
import * as z from 'zod';
import { computeHash } from '../../common/hash.js';
import { DAY_MS } from '../../common/time.js';
import { toIndexKey, toInstallationKey, toUsageColumn, UNSETTLED } from '../columns.js';
import type { Tables } from '../tables.js';

// These repeat parts of src/plan on purpose: a migration must give the same result when that code changes.
const NO_EFFECTS = {
  accessRemoved: [],
  accessRestored: [],
  valueMoved: [],
  monthlyCost: 0,
  infrastructureDisrupted: [],
  trafficRedirected: [],
  irreversible: [],
  safeguardRemoved: [],
  codeChanged: [],
  unpredictable: [],
};
/** A format 1 approval was of the whole plan, whichever rule asked for it. */
const APPROVAL_RULES = [
  'paid_cutoffs',
  'unpaid_cutoffs',
  'unpriced_time',
  'negative_balance',
  'infrastructure_disrupted',
  'traffic_redirected',
  'irreversible',
  'safeguard_removed',
  'code_changed',
  'unpredictable',
];

const sharedFields = {
  id: z.string(),
  tool: z.string(),
  target: z.looseObject({ system: z.string() }),
  author: z.looseObject({ name: z.string() }),
  installation: z.string(),
  undoes: z.string().optional(),
  undo: z.looseObject({}),
  stakes: z.object({ amount: z.number(), users: z.number(), monthlyCost: z.number() }),
};

export const format1Plan = z.looseObject({
  ...sharedFields,
  input: z.record(z.string(), z.unknown()),
  basis: z.record(z.string(), z.string()),
  approval: z.looseObject({ by: z.string().optional() }).optional(),
  expiresAt: z.iso.datetime(),
});

export const format1Attempt = z.looseObject({
  ...sharedFields,
  planId: z.string(),
  likeness: z.string(),
  additions: z.array(z.string()).optional(),
  outcome: z.string().optional(),
  startedAt: z.iso.datetime(),
});

export type Format1Plan = z.infer<typeof format1Plan>;
export type Format1Attempt = z.infer<typeof format1Attempt>;

export function convertPlan(stored: Format1Plan): Tables['hq_plans'] {
  const { stakes, basis, approval, ...plan } = stored;
  return {
    ...getOwnerColumns(stored),
    id: plan.id,
    state: approval && approval.by === undefined ? 'waiting' : 'ready',
    expires_at: Date.parse(plan.expiresAt),
    document: JSON.stringify({
      ...plan,
      isFormat1: true,
      subjects: [],
      effects: NO_EFFECTS,
      quotaUsage: stakes,
      preconditions: basis,
      requestHash: computeRequestHash(stored),
      approval: approval && { ...approval, rules: APPROVAL_RULES },
    }),
  };
}

export function convertAttempt(stored: Format1Attempt, updatedAt: number): Tables['hq_attempts'] {
  const { stakes, likeness, additions, receipt, ...attempt } = stored;
  const { outcome = null } = attempt;
  const settledUntil = outcome === 'not_applied' ? 0 : Date.parse(attempt.startedAt) + DAY_MS;
  return {
    ...getOwnerColumns(stored),
    plan_id: attempt.planId,
    id: attempt.id,
    request_hash: likeness,
    undoes: attempt.undoes ?? null,
    outcome,
    amount: toUsageColumn(Math.abs(stakes.amount)),
    users: toUsageColumn(stakes.users),
    monthly_cost: toUsageColumn(Math.max(stakes.monthlyCost, 0)),
    counted_until: outcome === null || outcome === 'unknown' ? UNSETTLED : settledUntil,
    updated_at: updatedAt,
    document: JSON.stringify({
      locks: [],
      ...attempt,
      subjects: [],
      effects: NO_EFFECTS,
      quotaUsage: stakes,
      dailyUsage: stakes,
      requestHash: likeness,
      deduplicationKeys: additions,
      writeResponse: receipt,
    }),
  };
}

/** Stands in for the unreadable attempt of `plan`: counted by the caps, and unclosed until a person settles it. */
export function createUnknownAttempt(plan: Format1Plan): Format1Attempt {
  const { id, tool, target, author, installation, undoes, stakes } = plan;
  const now = new Date().toISOString();
  return {
    id,
    tool,
    target,
    author,
    installation,
    undoes,
    stakes,
    planId: plan.id,
    likeness: computeRequestHash(plan),
    undo: { possible: false, note: 'Its attempt record was damaged, so what it changed is not known.' },
    outcome: 'unknown',
    isDamaged: true,
    startedAt: now,
    deadline: now,
  };
}

function getOwnerColumns({
  target,
  installation,
  author,
}: Format1Plan | Format1Attempt): Pick<Tables['hq_plans'], 'installation' | 'author'> {
  return { installation: toInstallationKey(target.system, installation), author: toIndexKey(author.name) };
}

function computeRequestHash({ tool, undoes, input }: Format1Plan): string {
  return computeHash([tool, undoes, omit(input, ['comment', 'reason', 'allow_duplicate'])]);
}
