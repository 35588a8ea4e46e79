import { Injectable } from '@nestjs/common';
import { sumBy } from 'es-toolkit';
import { ReadModel } from '../../../read-model/index.js';
import { PanelUserStream } from '../../../remna/api/panel-user-stream.js';
import { Settings } from '../../../settings/settings.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { CallScope } from '../../../upstream/call-scope.js';
import { hasFailureReason } from '../../../upstream/upstream-error.js';
import { type AccountRecord, type ServiceRecord, toAccountRecord } from '../../identity/link/records.js';
import {
  selectLateAccountIds,
  selectNamedAccountRecords,
  selectServiceRecords,
  selectUnnamedAccountIds,
} from './record-queries.js';
import type { Scan } from './scan.js';

export interface ReadOptions {
  /** Pauses each table's load after about this many rows. */
  rowLimit?: number;
  /** Undefined when a scan is resumed. */
  fresh?: boolean;
}

export interface ScanRecords {
  services: ServiceRecord[];
  accounts: AccountRecord[];
  lateAccountIds: number[];
}

const TABLES = ['services', 'accounts'] as const;
const BLOCKED_CLIENTS_DEADLINE_SHARE = 0.3;
/** So few rows take about a second, so every new scan loads them again. */
const MAX_ALWAYS_FRESH_ROW_COUNT = 10_000;
/** Each costs a request for its stored link, and after a migration of the panel every account is late. */
const MAX_LATE_ACCOUNTS = 300;

/** Reads a scan's services and accounts from the read model, and the rest live. */
@Injectable()
export class SourceReader {
  constructor(
    private readonly settings: Settings,
    private readonly readModel: ReadModel,
    private readonly clients: ClientRepository,
    private readonly userStream: PanelUserStream,
  ) {}

  /** Records the coverage in `scan`. Undefined unless both tables were read whole. */
  async readSources(
    context: ReadContext,
    scan: Scan,
    options: ReadOptions,
  ): Promise<ScanRecords | undefined> {
    const blockedClientsRead = CallScope.runWithTimeFraction(BLOCKED_CLIENTS_DEADLINE_SHARE, () =>
      this.readBlockedClients(context, scan),
    );
    // Through the API, SHM's two sources are read sequentially, to limit it to two concurrent scan requests.
    if (!this.settings.values.HQ_MCP_MYSQL_URL) await blockedClientsRead;
    const [outcome] = await Promise.all([
      context.readSource('every bucket', this.readRecords(context, scan, options)),
      blockedClientsRead,
    ]);
    for (const [source, table, system] of [
      [scan.services, 'services', 'shm'],
      [scan.panelUsers, 'accounts', 'remna'],
    ] as const) {
      const { read, total, pageSize, isComplete } = await this.readModel.getStatus(table);
      source.complete = outcome.ok || (isComplete && outcome.error.failure.system !== system);
      source.position = { read, total, pageSize };
      const rowCount = outcome.value?.[table].length;
      if (rowCount !== undefined) source.position = { read: rowCount, total: rowCount, pageSize };
    }
    return outcome.value;
  }

  private async readRecords(
    context: ReadContext,
    scan: Scan,
    { rowLimit, fresh }: ReadOptions,
  ): Promise<ScanRecords> {
    const { value, as_of } = await this.readModel.runQuery(
      {
        tables: TABLES,
        rowLimit,
        fresh: fresh === undefined ? false : fresh || (await this.isSmallBusiness()),
        // What was recent enough at the start of the scan serves until its end.
        maxAgeMs: this.settings.values.HQ_MCP_READ_MODEL_MAX_AGE_MS + Date.now() - Date.parse(scan.startedAt),
      },
      context,
      async (database) => ({
        services: await selectServiceRecords(database),
        named: await selectNamedAccountRecords(database),
        unnamedIds: await selectUnnamedAccountIds(database),
        lateIds: await selectLateAccountIds(database, MAX_LATE_ACCOUNTS + 1),
      }),
    );
    // The read model holds no free-form name and no description.
    const unnamed = await this.userStream.listByIds(value.unnamedIds, toAccountRecord);
    scan.asOf = as_of;
    if (value.lateIds.length > MAX_LATE_ACCOUNTS)
      context.addWarning(
        'lower_bound',
        `staleStoredLink covers revoked accounts, and only ${MAX_LATE_ACCOUNTS} of those that were created long after their service.`,
      );
    const lateAccountIds = value.lateIds.slice(0, MAX_LATE_ACCOUNTS);
    return { services: value.services, accounts: value.named.concat(unnamed), lateAccountIds };
  }

  private async isSmallBusiness(): Promise<boolean> {
    const statuses = await Promise.all(TABLES.map((table) => this.readModel.getStatus(table)));
    return sumBy(statuses, ({ total }) => total ?? 0) <= MAX_ALWAYS_FRESH_ROW_COUNT;
  }

  /** They are few, while loading all clients through the API would take as long as the services. */
  private async readBlockedClients(context: ReadContext, { blockedClients: source }: Scan): Promise<void> {
    if (source.complete) return;
    const blockedScan = this.clients.scanBlocked();
    const readRemainingRows = async (): Promise<void> => {
      source.position ??= await blockedScan.startScan();
      source.complete = await blockedScan.resumeScan(source.position, (rows) => {
        for (const { user_id } of rows) source.rows.push(user_id);
        return true;
      });
    };
    const outcome = await context.readSource('blockedButActiveInPanel', readRemainingRows());
    // The position of the missing rows is unknown, so this source restarts.
    if (!outcome.ok && hasFailureReason(outcome.error, 'incomplete'))
      Object.assign(source, { position: undefined, rows: [] });
  }
}
