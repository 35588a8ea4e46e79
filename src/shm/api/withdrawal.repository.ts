import { Injectable } from '@nestjs/common';
import { chunk, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { Page, PageRequest } from '../../upstream/page.js';
import { defineRoute } from '../../upstream/route.js';
import { readAllRows, readInBatches, SERVICE_BATCH_SIZE } from './bulk-reads.js';
import { IdScan } from './id-scan.js';
import { matchBetween, type Where } from './shm-filter.js';
import type { RowOf } from './shm-table.js';
import { matchDateRange } from './shm-time.js';
import { ShmClient } from './shm.client.js';
import {
  BILLING_WITHDRAWALS,
  type BillingColumn,
  LEDGER_WITHDRAWALS,
  type LedgerColumn,
  type Withdrawal,
  WITHDRAWAL_INTERVALS,
} from './withdrawal.schema.js';

/** The time for which a paid withdrawal ran its service. */
export type WithdrawalInterval = RowOf<typeof WITHDRAWAL_INTERVALS>;

/** The columns that a new withdrawal copies from the service's latest one. */
export interface WithdrawalTerms {
  user_id: number;
  user_service_id: number;
  service_id: number;
  cost: number;
  discount: number;
  qnt: number;
}

export const CREATE_WITHDRAWAL = defineRoute('PUT /admin/user/service/withdraw', z.unknown(), 'moves-money');

const ANY_DATE = matchBetween('1970-01-02 00:00:00', '9999-01-01 00:00:00');

@Injectable()
export class WithdrawalRepository {
  constructor(private readonly shm: ShmClient) {}

  /** Newest first. */
  listByClientId(userId: number, pageRequest: PageRequest): Promise<Page<Withdrawal<LedgerColumn>>> {
    return this.shm.listRows(LEDGER_WITHDRAWALS, { where: { user_id: userId }, ...pageRequest });
  }

  /** Oldest first. Filters on `user_id` too, because the index begins with that column. */
  async listByServices(
    services: { user_id: number; user_service_id: number }[],
  ): Promise<Withdrawal<BillingColumn>[]> {
    const batches = chunk(services, SERVICE_BATCH_SIZE).map((batch) =>
      this.shm.listAllRows(BILLING_WITHDRAWALS, {
        where: {
          user_id: uniq(batch.map(({ user_id }) => user_id)),
          user_service_id: batch.map(({ user_service_id }) => user_service_id),
        },
        sort: { direction: 'asc' },
      }),
    );
    return (await Promise.all(batches)).flat();
  }

  /** Queues a withdrawal with `total=0` behind the service's current one. */
  async createFreeWithdrawal(terms: WithdrawalTerms, months: number): Promise<void> {
    await this.shm.call(CREATE_WITHDRAWAL, { body: { ...terms, months, total: 0 } });
  }

  listFreeSince(from: Temporal.ZonedDateTime): Promise<WithdrawalInterval[]> {
    const where = {
      cost: matchBetween(0, 0),
      withdraw_date: matchDateRange({ from, to: undefined }),
      end_date: ANY_DATE,
    };
    return readAllRows(this.scanIntervals(where));
  }

  listIntervalsByClientIds(userIds: Iterable<number>): Promise<WithdrawalInterval[]> {
    const where = { withdraw_date: ANY_DATE, end_date: ANY_DATE };
    return readInBatches(userIds, (user_id) =>
      this.shm.listAllRows(WITHDRAWAL_INTERVALS, { where: { ...where, user_id }, fresh: true }),
    );
  }

  private scanIntervals(where: Where): IdScan<WithdrawalInterval> {
    return new IdScan(this.shm, WITHDRAWAL_INTERVALS, 'withdraw_id', where);
  }
}
