import type { ReadModelDatabase } from '../../../read-model/index.js';
import { STOPPED_STATUSES } from '../../../shm/domain/installation/shared-account.js';

/** A service that may disagree with its account. `classifyService` decides, on live records. */
export interface MismatchCandidate {
  user_service_id: number;
  account_id: number | null;
  tag: string | null;
  name_prefix: string | null;
  name_id: number | null;
}

const CATEGORY_SAMPLE_SIZE = 2000;
const CONNECTABLE_STATUSES = ['ACTIVE', 'LIMITED'];
const ACCOUNT_COLUMNS = ['account.id as account_id', 'account.tag', 'account.name_prefix'] as const;

/** Paid services of unblocked clients, with no account that can connect. Newest first. */
export async function selectUnservedCandidates(
  database: ReadModelDatabase,
): Promise<(MismatchCandidate & { category: string | null })[]> {
  const nowMs = Date.now();
  const connectable = database
    .selectFrom('hq_read_accounts')
    .where('status', 'in', CONNECTABLE_STATUSES)
    .where('expires_at', '>', nowMs);
  return (
    database
      .selectFrom('hq_read_services as service')
      .leftJoin('hq_read_accounts as account', 'account.named_service_id', 'service.user_service_id')
      .select([
        'service.user_service_id',
        'service.category',
        ...ACCOUNT_COLUMNS,
        'account.named_service_id as name_id',
      ])
      .where('service.status', '=', 'ACTIVE')
      // SHM is about to renew or block a service whose period has ended.
      .where((row) => row('service.expires_at', 'is', null).or('service.expires_at', '>', nowMs))
      .where((row) =>
        row('account.id', 'is', null)
          .or('account.status', 'not in', CONNECTABLE_STATUSES)
          .or('account.expires_at', '<=', nowMs),
      )
      .where(
        'service.user_id',
        'not in',
        connectable
          .select('named_client_id')
          .where('named_client_id', 'is not', null)
          .$castTo<{ named_client_id: number }>(),
      )
      .where((row) =>
        row.exists(
          row
            .selectFrom('hq_read_clients as client')
            .select('client.user_id')
            .whereRef('client.user_id', '=', 'service.user_id')
            .where('client.is_blocked', '=', 0),
        ),
      )
      .orderBy('service.user_service_id', 'desc')
      .execute()
  );
}

/** Stopped services with an active account, their own or one of a client who has no running service. */
export async function selectUnpaidCandidates(database: ReadModelDatabase): Promise<MismatchCandidate[]> {
  const stopped = [...STOPPED_STATUSES];
  const active = database
    .selectFrom('hq_read_accounts as account')
    .where('account.status', '=', 'ACTIVE')
    .where('account.expires_at', '>', Date.now());
  const own = await active
    .innerJoin('hq_read_services as service', 'service.user_service_id', 'account.named_service_id')
    .select(['service.user_service_id', ...ACCOUNT_COLUMNS, 'account.named_service_id as name_id'])
    .where('service.status', 'in', stopped)
    .orderBy('service.user_service_id', 'desc')
    .execute();
  const shared = await active
    .innerJoin('hq_read_services as service', 'service.user_id', 'account.named_client_id')
    .select(['service.user_service_id', ...ACCOUNT_COLUMNS, 'account.named_client_id as name_id'])
    .where('account.named_client_id', 'is not', null)
    .where((row) =>
      row.not(
        row.exists(
          row
            .selectFrom('hq_read_services as other')
            .select('other.user_id')
            .whereRef('other.user_id', '=', 'service.user_id')
            .where('other.status', 'not in', stopped),
        ),
      ),
    )
    .orderBy('service.user_service_id', 'desc')
    .execute();
  return [...own, ...shared];
}

/** Whether most of the newest active services of `category` have an account. */
export async function hasCategoryAccounts(
  database: ReadModelDatabase,
  category: string | null,
): Promise<boolean> {
  const rows = await database
    .selectFrom('hq_read_services as service')
    .select((row) => {
      const accounts = row.selectFrom('hq_read_accounts').select('id').limit(1);
      return row.fn
        .coalesce(
          accounts.whereRef('named_service_id', '=', 'service.user_service_id'),
          accounts.whereRef('named_client_id', '=', 'service.user_id'),
        )
        .as('account_id');
    })
    .where('service.status', '=', 'ACTIVE')
    .where('service.category', category === null ? 'is' : '=', category)
    .orderBy('service.user_service_id', 'desc')
    .limit(CATEGORY_SAMPLE_SIZE)
    .execute();
  return rows.filter(({ account_id }) => account_id !== null).length > rows.length / 2;
}

/** Whether any account's name links it to SHM, or there is no active service to link. */
export async function isNamingUsable(database: ReadModelDatabase): Promise<boolean> {
  const account = database.selectFrom('hq_read_accounts').select('id').where('name_prefix', 'is not', null);
  const service = database.selectFrom('hq_read_services').select('user_id').where('status', '=', 'ACTIVE');
  return Boolean(await account.limit(1).executeTakeFirst()) || !(await service.limit(1).executeTakeFirst());
}
