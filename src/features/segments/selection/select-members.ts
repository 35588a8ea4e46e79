import { minBy } from 'es-toolkit';
import type { SegmentMember } from '../../../jobs/segment-source.js';
import { ACCOUNT_KEYS } from '../filter/filter-rules.js';
import { hasAnyKey, type SegmentFilter } from '../filter/segment-filter.js';
import type { MemberSets } from '../sources/member-set-reader.js';
import type { Candidate, MemberQuery } from './member-query.js';

/**
 * Removed services, ownerless accounts and a service's second account are members only where a key selects them
 * specifically, so that a filter on clients yields what they have now.
 */
export async function selectMembers(
  query: MemberQuery,
  filter: SegmentFilter,
  { required, excluded }: MemberSets,
  panelPrefixes: readonly string[],
): Promise<SegmentMember[]> {
  const selectsAccounts = hasAnyKey(filter, ACCOUNT_KEYS);
  const selectsRemoved =
    selectsAccounts || hasAnyKey(filter, ['service_status', 'user_service_ids', 'lapsed_from', 'lapsed_to']);
  const hasSets = required.length > 0;

  const current = await query.listCandidates('current');
  const removed = selectsRemoved || hasSets ? await query.listCandidates('removed') : [];
  const ownerless = selectsAccounts || hasSets ? await query.listCandidates('ownerless') : [];
  const candidates = [
    ...current,
    ...removed.filter(
      (candidate) => selectsRemoved || required.some((set) => set.hasServiceOrAccount(candidate)),
    ),
    ...ownerless,
  ].filter(
    (candidate) => required.every((set) => set.hasMember(candidate)) && !excluded?.hasMember(candidate),
  );
  if (selectsAccounts) return candidates;

  const selectAccounts = (duplicates: Candidate[]): Candidate[] => {
    const selected = duplicates.filter((candidate) => required.some((set) => set.hasAccount(candidate)));
    const preferred = minBy(duplicates, ({ name_prefix }) => panelPrefixes.indexOf(name_prefix ?? ''));
    return selected.length > 0 || !preferred ? selected : [preferred];
  };
  return [...Map.groupBy(candidates, ({ user_service_id }) => user_service_id)].flatMap(
    ([serviceId, rows]) => (serviceId === null || rows.length === 1 ? rows : selectAccounts(rows)),
  );
}
