import { mergeWith, uniqBy } from 'es-toolkit';
import { computeDiff, type Draft, type Effects, NO_EFFECTS, type Subject } from '../../../plan/index.js';
import { getSubjectKey } from '../../../plan/policy/effects.js';
import type { BanChange, BanDraft, StepTool } from './ban-change.js';

export interface DraftedStep {
  tool: StepTool;
  id: number;
  draft: Draft<unknown, unknown>;
}

const RECORD_NAMES: Record<StepTool, string> = {
  user_flags: 'clients',
  service_lifecycle: 'services',
  subscription_ops: 'accounts',
};

const UNDO_NOTES = {
  ban: 'Undoing switches on what this switches off. Paid time that ran out meanwhile is not returned.',
  unban: 'Undoing bans the client again.',
};

/** Combines the steps' drafts, so that the policy sees every effect that their own tools declare. */
export function buildBanDraft(
  { action, userId, scope }: Omit<BanChange, 'steps'>,
  steps: DraftedStep[],
  { client, reason, sideEffects }: { client: Subject; reason?: string; sideEffects: (string | false)[] },
): BanDraft {
  const drafts = steps.map(({ draft }) => draft);
  const effects = drafts.reduce<Effects>(
    (merged, draft) => mergeWith(merged, draft.effects, concatArrays),
    structuredClone<Effects>(NO_EFFECTS),
  );
  return {
    target: { system: 'shm', id: userId },
    subjects: uniqBy([client, ...drafts.flatMap(({ subjects }) => subjects)], getSubjectKey),
    effects: {
      ...effects,
      accessRemoved: uniqBy(effects.accessRemoved, ({ subject }) => getSubjectKey(subject)),
    },
    locks: [...new Set([`shm:client:${userId}`, ...drafts.flatMap(({ locks }) => locks)])],
    before: {},
    after: { banned: action === 'ban', reason, ...scope },
    diff: steps.flatMap(({ tool, id, draft: { before, after, diff } }) =>
      (diff ?? computeDiff(before, after)).map((row) => ({
        ...row,
        path: `${RECORD_NAMES[tool]}.${id}.${row.path}`,
      })),
    ),
    preconditions: { scope, steps: drafts.map(({ preconditions, before }) => preconditions ?? before) },
    sideEffects: sideEffects.filter((effect) => effect !== false),
    undo: { possible: true, note: UNDO_NOTES[action] },
    change: {
      action,
      userId,
      scope,
      steps: steps.map(({ tool, id, draft }) => ({ tool, id, change: draft.change })),
    },
    payload: drafts.map(({ payload }) => payload),
  };
}

function concatArrays(left: unknown, right: unknown): unknown {
  return Array.isArray(left) ? left.concat(right) : undefined;
}
