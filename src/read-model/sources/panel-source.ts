import { Injectable } from '@nestjs/common';
import { once, union, uniqBy } from 'es-toolkit';
import { PanelUserStream, type StreamPosition } from '../../remna/api/panel-user-stream.js';
import { PanelUserRepository } from '../../remna/api/panel-user.repository.js';
import type { PanelUser } from '../../remna/api/panel-user.schema.js';
import { Settings } from '../../settings/settings.js';
import { type AccountLink, AccountNaming, type NamingRule } from '../account-naming.js';
import { MAX_ID, type TableRow } from '../tables.js';
import { toTimestamp } from './shm-rows.js';
import type { RowScan, TableSource } from './table-source.js';

type AccountFields = Omit<TableRow<'accounts'>, keyof AccountLink>;

const NO_LINK: AccountLink = { name_prefix: null, named_service_id: null, named_client_id: null };
const WITHOUT_SHM: NamingRule = { parseUsername: () => undefined, listUsernames: () => [] };

/** The panel's timestamps are UTC, without a zone. */
function selectTimestamp(column: string, alias = column): string {
  return `floor(date_part('epoch', ${column}) * 1000 + 0.5) AS ${alias}`;
}

/** A whole row, with the username in `name_prefix`, so that it is completed in place instead of being copied. */
const SQL_COLUMNS = `users.id, username AS name_prefix, NULL AS named_service_id, NULL AS named_client_id,
  status, tag, traffic_limit_bytes::float8, traffic_limit_strategy,
  hwid_device_limit AS device_limit, external_squad_uuid,
  coalesce((SELECT string_agg(internal_squad_uuid::text, ',' ORDER BY internal_squad_uuid)
    FROM public.internal_squad_members WHERE user_id = users.id), '') AS squad_uuids,
  used_traffic_bytes::float8, lifetime_used_traffic_bytes::float8 AS lifetime_traffic_bytes,
  last_connected_node_uuid AS last_node_uuid, ${selectTimestamp('first_connected_at')},
  ${selectTimestamp('online_at')}, ${selectTimestamp('sub_revoked_at', 'revoked_at')},
  ${selectTimestamp('created_at')}, ${selectTimestamp('expire_at', 'expires_at')}`;

function toAccountFields(user: PanelUser): AccountFields {
  const { userTraffic } = user;
  return {
    id: user.id,
    status: user.status,
    tag: user.tag,
    traffic_limit_bytes: user.trafficLimitBytes,
    traffic_limit_strategy: user.trafficLimitStrategy,
    device_limit: user.hwidDeviceLimit,
    squad_uuids: user.activeInternalSquads
      .map(({ uuid }) => uuid)
      .sort()
      .join(),
    external_squad_uuid: user.externalSquadUuid,
    used_traffic_bytes: userTraffic.usedTrafficBytes,
    lifetime_traffic_bytes: userTraffic.lifetimeUsedTrafficBytes,
    last_node_uuid: userTraffic.lastConnectedNodeUuid,
    first_connected_at: toTimestamp(userTraffic.firstConnectedAt),
    online_at: toTimestamp(userTraffic.onlineAt),
    revoked_at: toTimestamp(user.subRevokedAt),
    created_at: Date.parse(user.createdAt),
    expires_at: Date.parse(user.expireAt),
  };
}

function addLink(fields: AccountFields, username: string, rule: NamingRule): TableRow<'accounts'> {
  return Object.assign(fields, rule.parseUsername(username) ?? NO_LINK);
}

/** Where the panel's accounts come from. A username is reduced to the id that it carries. */
@Injectable()
export class PanelSource {
  constructor(
    private readonly settings: Settings,
    private readonly stream: PanelUserStream,
    private readonly users: PanelUserRepository,
    private readonly naming: AccountNaming,
  ) {}

  createSource(): TableSource {
    const getRule = once(async () =>
      this.settings.hasBackend('shm') ? this.naming.getNamingRule() : WITHOUT_SHM,
    );
    const toRows = async (users: PanelUser[]): Promise<TableRow<'accounts'>[]> => {
      const rule = await getRule();
      return users.map((user) => addLink(toAccountFields(user), user.username, rule));
    };
    const apiScan: RowScan<StreamPosition> = {
      startScan: () => this.stream.startScan(),
      resumeScan: async (position, onRows) => {
        const isComplete = await this.stream.resumeScan(position, async (users, range) =>
          onRows(await toRows(users), range),
        );
        if (isComplete) await onRows([], [position.lastId + 1, MAX_ID]);
        return isComplete;
      },
    };
    return {
      apiScan,
      databaseQuery: {
        target: 'postgres',
        columns: SQL_COLUMNS,
        from: 'public.users JOIN public.user_traffic ON user_traffic.id = users.id',
        key: 'users.id',
        stableColumn: 'created_at',
        readNewestApiRow: async () => (await this.users.listPage({ limit: 1 })).rows.map(toAccountFields)[0],
        toRows: async (records) => {
          const rule = await getRule();
          return records.map((record) => addLink(record as AccountFields, String(record.name_prefix), rule));
        },
      },
      // A write to SHM changes accounts too, through provisioning.
      readChangedRows: async ({ accountIds, serviceIds, clientIds }) => {
        const rule = await getRule();
        const nameIds = union(serviceIds, clientIds);
        const users = [
          ...(await this.stream.listByIds(accountIds, (user) => user)),
          ...(await this.users.findByUsernames(nameIds.flatMap((id) => rule.listUsernames(id)))),
        ];
        const scope = { id: accountIds, named_service_id: nameIds, named_client_id: nameIds };
        return { scope, rows: await toRows(uniqBy(users, ({ id }) => id)) };
      },
    };
  }
}
