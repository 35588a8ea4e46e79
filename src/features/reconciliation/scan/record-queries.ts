import { MINUTE_MS } from '../../../common/time.js';
import type { ReadModelDatabase } from '../../../read-model/index.js';
import { type AccountRecord, getEffectiveStatus, type ServiceRecord } from '../../identity/link/records.js';

/** The driver's rows take several times the memory of the records. */
const PAGE_SIZE = 5000;
const MAX_PROVISIONING_DELAY_MS = 5 * MINUTE_MS;

/** The driver allocates a string for each cell, although these columns have few distinct values. */
function createInterner(): <Text extends string | null>(text: Text) => Text {
  const texts = new Map<string | null, string | null>();
  return (text) => texts.getOrInsert(text, text) as typeof text;
}

export async function selectServiceRecords(database: ReadModelDatabase): Promise<ServiceRecord[]> {
  const intern = createInterner();
  const records: ServiceRecord[] = [];
  for (let rowCount = PAGE_SIZE; rowCount === PAGE_SIZE;) {
    const rows = await database
      .selectFrom('hq_read_services')
      .select(['user_service_id', 'user_id', 'service_id', 'status', 'category', 'parent', 'expires_at'])
      .where('user_service_id', '>', records.at(-1)?.user_service_id ?? 0)
      .orderBy('user_service_id')
      .limit(PAGE_SIZE)
      .execute();
    rowCount = rows.length;
    for (const { user_service_id, user_id, service_id, status, category, parent, expires_at } of rows) {
      const serviceStatus = intern(status) as ServiceRecord['status'];
      records.push({
        user_service_id,
        user_id,
        status: serviceStatus,
        category: intern(category),
        parent,
        service_id,
        expiresAt: expires_at,
      });
    }
  }
  return records;
}

/** The accounts whose names follow a prefix. They lack the hints to an owner, which only other accounts need. */
export async function selectNamedAccountRecords(database: ReadModelDatabase): Promise<AccountRecord[]> {
  const intern = createInterner();
  const records: AccountRecord[] = [];
  for (let rowCount = PAGE_SIZE; rowCount === PAGE_SIZE;) {
    const rows = await database
      .selectFrom('hq_read_accounts')
      .select(['id', 'name_prefix', 'status', 'tag', 'expires_at', 'revoked_at'])
      .select(['traffic_limit_bytes', 'traffic_limit_strategy', 'device_limit'])
      .select(({ fn }) => [
        fn.coalesce('named_service_id', 'named_client_id').as('name_id'),
        fn<number>('length', ['squad_uuids']).as('squads_length'),
      ])
      .where('name_prefix', 'is not', null)
      .where('id', '>', records.at(-1)?.id ?? 0)
      .orderBy('id')
      .limit(PAGE_SIZE)
      .execute();
    rowCount = rows.length;
    for (const row of rows) {
      records.push({
        id: row.id,
        username: `${row.name_prefix}${row.name_id}`,
        status: getEffectiveStatus(intern(row.status), row.expires_at),
        telegramId: null,
        tag: intern(row.tag),
        expiresAt: row.expires_at,
        trafficLimitBytes: row.traffic_limit_bytes,
        trafficLimitStrategy: intern(row.traffic_limit_strategy),
        hwidDeviceLimit: row.device_limit,
        hasSquad: row.squads_length > 0,
        wasRevoked: row.revoked_at !== null,
      });
    }
  }
  return records;
}

export async function selectUnnamedAccountIds(database: ReadModelDatabase): Promise<number[]> {
  const rows = await database
    .selectFrom('hq_read_accounts')
    .select('id')
    .where('name_prefix', 'is', null)
    .execute();
  return rows.map(({ id }) => id);
}

/** The enabled, never revoked accounts that were created long after their active service. The longest delay first. */
export async function selectLateAccountIds(database: ReadModelDatabase, limit: number): Promise<number[]> {
  const selectByLink = (
    accountColumn: 'account.named_service_id' | 'account.named_client_id',
    serviceColumn: 'service.user_service_id' | 'service.user_id',
  ): Promise<{ id: number }[]> =>
    database
      .selectFrom('hq_read_accounts as account')
      .innerJoin('hq_read_services as service', serviceColumn, accountColumn)
      .select('account.id')
      .where(accountColumn, 'is not', null)
      .where('account.status', 'in', ['ACTIVE', 'LIMITED'])
      .where('account.revoked_at', 'is', null)
      .where('service.status', '=', 'ACTIVE')
      .where('account.created_at', '>', (row) => row('service.created_at', '+', MAX_PROVISIONING_DELAY_MS))
      .orderBy((row) => row('service.created_at', '-', row.ref('account.created_at')))
      .orderBy('account.id')
      .limit(limit)
      .execute();
  return [
    ...(await selectByLink('account.named_service_id', 'service.user_service_id')),
    ...(await selectByLink('account.named_client_id', 'service.user_id')),
  ].map(({ id }) => id);
}
