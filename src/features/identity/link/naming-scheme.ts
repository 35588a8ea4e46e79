import { maxBy } from 'es-toolkit';
import { DAY_MS, MINUTE_MS } from '../../../common/time.js';
import type { IdType } from '../../../shm/domain/installation/username-mapper.js';
import type { ReadContext } from '../../../toolkit/index.js';

/** What the number after a prefix is. SHM counts clients and services from 1, so most numbers are valid as both. */
export interface NamingScheme {
  idType: IdType;
  /** Whether descriptions carry the client's id after `US_ID`. Some templates write the service's id there. */
  hasClientIdHints: boolean;
}

interface Timestamps {
  expiresAt: number | null;
  createdAt?: number;
}

export interface SampledAccount extends Timestamps {
  /** The number in its name. */
  nameId: number;
  ownerHint?: number;
}

export interface SampledService extends Timestamps {
  user_service_id: number;
  user_id: number;
}

export const SCHEME_SAMPLE_SIZE = 200;
export const MIN_VOTE_COUNT = 3;
const MIN_VOTE_SHARE = 0.25;
const MAX_COINCIDENCE_SHARE = 0.05;
/** Longer than a grace period. Two unrelated batches, each made at one time, also share an offset. */
const MAX_OFFSET_MINUTES = (15 * DAY_MS) / MINUTE_MS;

/** Infers the scheme of one prefix from dates and descriptions. Stored links are customer-writable and not used. */
export function inferNamingScheme(
  accounts: readonly SampledAccount[],
  services: readonly SampledService[],
): NamingScheme {
  const byServiceId = Map.groupBy(services, ({ user_service_id }) => user_service_id);
  const byClientId = Map.groupBy(services, ({ user_id }) => user_id);
  const hinted = accounts.filter(
    ({ nameId, ownerHint }) =>
      ownerHint !== undefined && ownerHint !== nameId && ownerHint === byServiceId.get(nameId)?.[0]?.user_id,
  );
  const fitsService = findDateMatches(accounts, byServiceId).union(new Set(hinted));
  const fitsClient = findDateMatches(accounts, byClientId);
  const serviceVotes = fitsService.difference(fitsClient).union(new Set(hinted)).size;
  const clientVotes = fitsClient.difference(fitsService).size;

  const quorum = Math.max(MIN_VOTE_COUNT, accounts.length * MIN_VOTE_SHARE);
  const maxCoincidences = Math.max(MIN_VOTE_COUNT - 1, accounts.length * MAX_COINCIDENCE_SHARE);
  const hasClientIdHints = hinted.length >= quorum;
  if (clientVotes >= quorum && clientVotes > serviceVotes)
    return { idType: serviceVotes <= maxCoincidences ? 'client' : 'disputed', hasClientIdHints };
  const isByService = serviceVotes >= quorum && clientVotes <= maxCoincidences;
  return { idType: isByService ? 'service' : 'unknown', hasClientIdHints };
}

/** A template derives an account's dates from its service's, so true pairs share one offset and false pairs do not. */
function findDateMatches(
  accounts: readonly SampledAccount[],
  servicesByNameId: ReadonlyMap<number, SampledService[]>,
): Set<SampledAccount> {
  const matches = (['expiresAt', 'createdAt'] as const).flatMap((field) => {
    const pairs = accounts.flatMap((account) =>
      (servicesByNameId.get(account.nameId) ?? []).map((service) => ({
        account,
        offsetMinutes: Math.round(((account[field] ?? NaN) - (service[field] ?? NaN)) / MINUTE_MS),
      })),
    );
    const groups = Map.groupBy(
      pairs.filter(({ offsetMinutes }) => Math.abs(offsetMinutes) <= MAX_OFFSET_MINUTES),
      ({ offsetMinutes }) => offsetMinutes,
    );
    return maxBy([...groups.values()], (group) => group.length) ?? [];
  });
  return new Set(matches.map(({ account }) => account));
}

export function describeClientNaming(prefix: string): { message: string; remedy: string } {
  return {
    message: `Accounts with prefix ${prefix} may be named ${prefix}<user_id>: some dates or stored links show that the number is not the user_service_id, and nothing proves what it is`,
    remedy: `See which id the template writes, and set HQ_MCP_PANEL_NAMING to ${prefix}:client or ${prefix}:service.`,
  };
}

export function warnOfClientNaming(context: ReadContext, prefix: string): void {
  const { message, remedy } = describeClientNaming(prefix);
  context.addWarning('named_by_client', `${message}. Findings that link the systems are withheld.`, remedy);
}
