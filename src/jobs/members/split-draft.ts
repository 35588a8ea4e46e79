import { mapValues } from 'es-toolkit';
import type { DiffRow, Draft } from '../../plan/draft.js';
import { type Effect, type Effects, getSubjectKey, type Subject } from '../../plan/policy/effects.js';
import type { JobCapability, JobMember } from '../job-capability.js';

export type DraftShare = Pick<Draft, 'subjects' | 'effects' | 'change' | 'locks' | 'deduplicationKeys'> & {
  diff: DiffRow[];
};

const CLIENT_LOCK_PREFIX = 'shm:client:';

/**
 * Divides the draft of a group among `members`; a member that it does not change gets undefined. Returns undefined
 * when an account, an effect or a deduplication key does not belong to exactly one member.
 */
export function splitDraft(
  draft: Draft<unknown, unknown>,
  diff: DiffRow[],
  members: JobMember[],
  { unit, group }: JobCapability,
): (DraftShare | undefined)[] | undefined {
  if (members.length === 1) return [{ ...draft, diff }];
  const ownersByKey = Map.groupBy(
    members.flatMap((member) => listSubjectKeys(member).map((key) => ({ key, member }))),
    ({ key }) => key,
  );
  const findOwner = (subject: Subject): JobMember | undefined => {
    const owners = ownersByKey.get(getSubjectKey(subject));
    return owners?.length === 1 ? owners[0]?.member : undefined;
  };
  const { monthlyCost, ...lists } = draft.effects;
  const effectsByOwner = mapValues(lists, (effects: Effect[] = []) =>
    Map.groupBy(effects, ({ subject }) => findOwner(subject)),
  );
  const changedMembers = new Set(
    draft.subjects.filter(({ type }) => type === unit || type === 'account').map(findOwner),
  );
  const keysById = Map.groupBy(draft.deduplicationKeys ?? [], (key) => Number(key.split(':')[2]));
  const isAmbiguous =
    monthlyCost !== 0 ||
    changedMembers.has(undefined) ||
    Object.values(effectsByOwner).some((byOwner) =>
      [...byOwner.keys()].some((owner) => !changedMembers.has(owner)),
    ) ||
    !new Set(keysById.keys()).isSubsetOf(new Set(members.map(({ id }) => id)));
  if (!group || isAmbiguous) return undefined;

  const subjectsByKey = new Map(draft.subjects.map((subject) => [getSubjectKey(subject), subject]));
  const diffById = Map.groupBy(diff, ({ path }) => Number(path.split('.')[1]));
  const sharedLocks = draft.locks.filter((name) => !name.startsWith(CLIENT_LOCK_PREFIX));
  return members.map((member) => {
    if (!changedMembers.has(member)) return undefined;
    const clientLock = `${CLIENT_LOCK_PREFIX}${member.shm_user_id}`;
    return {
      subjects: listSubjectKeys(member).flatMap((key) => subjectsByKey.get(key) ?? []),
      effects: {
        ...mapValues(effectsByOwner, (byOwner) => byOwner.get(member) ?? []),
        monthlyCost,
      } as Effects,
      change: group.selectChange(draft.change, [member]),
      locks: draft.locks.includes(clientLock) ? [...sharedLocks, clientLock] : draft.locks,
      deduplicationKeys: keysById.get(member.id),
      diff: changedMembers.size === 1 ? diff : (diffById.get(member.remna_user_id ?? 0) ?? []),
    };
  });
}

function listSubjectKeys({ shm_user_id, user_service_id, remna_user_id }: JobMember): string[] {
  return [
    shm_user_id !== null && getSubjectKey({ system: 'shm', type: 'client', id: shm_user_id }),
    user_service_id !== null && getSubjectKey({ system: 'shm', type: 'service', id: user_service_id }),
    remna_user_id !== null && getSubjectKey({ system: 'remna', type: 'account', id: remna_user_id }),
  ].filter((key) => key !== false);
}
