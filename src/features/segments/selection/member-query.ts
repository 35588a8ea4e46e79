import { difference, uniq } from 'es-toolkit';
import { sql } from 'kysely';
import type { SegmentMember } from '../../../jobs/segment-source.js';
import type { ReadModelDatabase } from '../../../read-model/index.js';
import type { IdKey, SegmentFilter } from '../filter/segment-filter.js';
import type { AccountLinks } from './account-link-reader.js';
import { type Condition, listConditions, matchAny, type FilterLookups } from './member-conditions.js';

export interface Candidate extends SegmentMember {
  name_prefix: string | null;
}

/** `current` has every client, with each service that is not removed. `ownerless` has the accounts of no service. */
export type CandidateGroup = 'current' | 'removed' | 'ownerless';

const ID_SOURCES = {
  shm_user_ids: ['hq_read_clients', 'user_id'],
  user_service_ids: ['hq_read_services', 'user_service_id'],
  remna_user_ids: ['hq_read_accounts', 'id'],
} as const;

const IS_SHARED_ACCOUNT = sql`account.named_client_id = client.user_id`;

/** Runs a filter against the read model. It imports Kysely, so it is loaded on first use. */
export class MemberQuery {
  constructor(
    private readonly database: ReadModelDatabase,
    private readonly filter: SegmentFilter,
    private readonly lookups: FilterLookups,
    private readonly links: AccountLinks,
  ) {}

  async listCandidates(group: CandidateGroup): Promise<Candidate[]> {
    const conditions = listConditions(this.filter, this.lookups).map((condition) => sql`AND (${condition})`);
    const { rows } = await sql<Candidate>`
      SELECT client.user_id AS shm_user_id, service.user_service_id, account.id AS remna_user_id, account.name_prefix
      ${await this.buildSource(group)} ${sql.join(conditions, sql` `)}`.execute(this.database);
    return rows;
  }

  async listUnknownIds(key: IdKey): Promise<number[]> {
    const ids = uniq(this.filter[key] ?? []);
    if (ids.length === 0) return [];
    const [table, column] = ID_SOURCES[key];
    const { rows } = await sql<{ id: number }>`
      SELECT ${sql.ref(column)} AS id FROM ${sql.table(table)}
      WHERE ${matchAny(column, ids)}`.execute(this.database);
    return difference(
      ids,
      rows.map(({ id }) => id),
    );
  }

  private async buildSource(group: CandidateGroup): Promise<Condition> {
    const { servicePrefixes, confirmedAccountIds } = this.links;
    const isOwnAccount = sql`account.named_service_id = service.user_service_id
      AND (${matchAny('account.name_prefix', servicePrefixes)} OR ${matchAny('account.id', confirmedAccountIds)})`;
    if (group === 'removed') {
      return sql`
        FROM hq_read_services AS service
        JOIN hq_read_clients AS client ON client.user_id = service.user_id
        LEFT JOIN hq_read_accounts AS account ON ${isOwnAccount}
        WHERE service.status = 'REMOVED'`;
    }
    if (group === 'ownerless') {
      return sql`
        FROM hq_read_accounts AS account
        LEFT JOIN hq_read_services AS service ON ${isOwnAccount}
        LEFT JOIN hq_read_clients AS client ON ${IS_SHARED_ACCOUNT}
        WHERE service.user_service_id IS NULL AND client.user_id IS NULL`;
    }
    // The OR rules out a hash join, so it is added only where it can match.
    const accountCondition = (await this.hasSharedAccounts())
      ? sql`${isOwnAccount} OR ${IS_SHARED_ACCOUNT}`
      : isOwnAccount;
    return sql`
      FROM hq_read_clients AS client
      LEFT JOIN hq_read_services AS service ON service.user_id = client.user_id AND service.status <> 'REMOVED'
      LEFT JOIN hq_read_accounts AS account ON ${accountCondition}
      WHERE true`;
  }

  private async hasSharedAccounts(): Promise<boolean> {
    const query = this.database
      .selectFrom('hq_read_accounts')
      .select('id')
      .where('named_client_id', 'is not', null);
    return (await query.limit(1).executeTakeFirst()) !== undefined;
  }
}
