import { Injectable } from '@nestjs/common';
import { once } from 'es-toolkit';
import { getCurrentTime, HOUR_MS } from '../../common/time.js';
import { ANY_BLOCK_STATE } from '../../shm/api/client.repository.js';
import { BALANCE_COLUMNS, CLIENT_BALANCES } from '../../shm/api/client.schema.js';
import { PaymentRepository } from '../../shm/api/payment.repository.js';
import { isManualPayment, LEDGER_COLUMNS, PAYMENTS } from '../../shm/api/payment.schema.js';
import { LIFECYCLE_COLUMNS, SERVICE_LIFECYCLES } from '../../shm/api/service.schema.js';
import type { Where } from '../../shm/api/shm-filter.js';
import { matchDateRange } from '../../shm/api/shm-time.js';
import { ShmClient } from '../../shm/api/shm.client.js';
import { TariffRepository } from '../../shm/api/tariff.repository.js';
import { FULL_WITHDRAWALS, WITHDRAWAL_COLUMNS } from '../../shm/api/withdrawal.schema.js';
import { MAX_ID, type TableName } from '../tables.js';
import { toClientRow, toPaymentRow, toServiceRow, toTariffRow, toWithdrawalRow } from './shm-rows.js';
import { ShmTableSource, type ShmTableDefinition } from './shm-table-source.js';
import type { TableSource } from './table-source.js';

/** Covers a change of daylight saving time, and a difference between SHM's clock and ours. */
const REWRITE_MARGIN_MS = 3 * HOUR_MS;

/** Where each of SHM's tables comes from. */
@Injectable()
export class ShmSources {
  constructor(
    private readonly shm: ShmClient,
    private readonly payments: PaymentRepository,
    private readonly tariffs: TariffRepository,
  ) {}

  createSource(table: Exclude<TableName, 'accounts'>, concurrency: number): TableSource {
    const fromDefinition = <ApiRow>(definition: ShmTableDefinition<ApiRow>): TableSource =>
      new ShmTableSource(this.shm, definition, concurrency);
    switch (table) {
      case 'clients':
        return fromDefinition({
          table: CLIENT_BALANCES,
          key: 'user_id',
          columns: BALANCE_COLUMNS,
          where: { block: ANY_BLOCK_STATE },
          sql: { from: 'users', stableColumn: 'created_at' },
          toRows: (rows) => rows.map(toClientRow),
        });
      case 'services':
        return fromDefinition({
          table: SERVICE_LIFECYCLES,
          key: 'user_service_id',
          columns: LIFECYCLE_COLUMNS,
          sql: {
            from: 'user_services STRAIGHT_JOIN services ON services.service_id = user_services.service_id',
            qualifiedColumns: { service_id: 'user_services.service_id', next: 'user_services.next' },
            stableColumn: 'created_at',
          },
          toRows: (rows) => rows.map(toServiceRow),
        });
      case 'withdrawals':
        return fromDefinition({
          table: FULL_WITHDRAWALS,
          key: 'withdraw_id',
          columns: WITHDRAWAL_COLUMNS,
          sql: { from: 'withdraw_history', stableColumn: 'user_service_id' },
          listRewriteFilters: (sinceMs) => this.listWithdrawalRewriteFilters(sinceMs),
          toRows: (rows) => rows.map(toWithdrawalRow),
        });
      case 'payments': {
        // The role cannot read comments, so both sources ask the API which manual entries are refunds.
        const listAllRefunds = once(() => this.payments.listServiceRefunds());
        return fromDefinition({
          table: PAYMENTS,
          key: 'id',
          columns: LEDGER_COLUMNS,
          sql: { from: 'pays_history', stableColumn: 'paid_at' },
          listRewriteFilters: () => Promise.resolve([]),
          toRows: async (rows, userIds) => {
            const listRefunds = userIds ? () => this.payments.listServiceRefunds(userIds) : listAllRefunds;
            const refunds = rows.some(isManualPayment) ? await listRefunds() : new Map<number, null>();
            return rows.map((row) => toPaymentRow(row, refunds));
          },
        });
      }
      case 'tariffs':
        return this.createTariffSource();
    }
  }

  /** Paying a withdrawal sets its `withdraw_date` to the present, and refunding it sets its `end_date`. */
  private async listWithdrawalRewriteFilters(sinceMs: number): Promise<Where[]> {
    const zone = await this.shm.resolveZone();
    const from = Temporal.Instant.fromEpochMilliseconds(sinceMs - REWRITE_MARGIN_MS).toZonedDateTimeISO(zone);
    const to = getCurrentTime(zone).add({ milliseconds: REWRITE_MARGIN_MS });
    return [{ withdraw_date: matchDateRange({ from, to }) }, { end_date: matchDateRange({ from, to }) }];
  }

  /** One request. The role cannot read a tariff's billing rules. */
  private createTariffSource(): TableSource {
    return {
      apiScan: {
        startScan: () => Promise.resolve({ total: 0, read: 0 }),
        resumeScan: async (position, onRows) => {
          const rows = [...(await this.tariffs.listBillingTariffs()).values()].map(toTariffRow);
          await onRows(rows, [0, MAX_ID]);
          position.read = position.total = rows.length;
          return true;
        },
      },
    };
  }
}
