import { Injectable } from '@nestjs/common';
import {
  isWithinRange,
  paginateRows,
  type Paging,
  parseDateRange,
  type Read,
  type ReadContext,
  toPaging,
} from '../../../toolkit/index.js';
import type { Page, PageRequest } from '../../../upstream/page.js';
import { BonusRepository } from '../../api/bonus.repository.js';
import { type Client, ClientRepository } from '../../api/client.repository.js';
import { PaymentRepository } from '../../api/payment.repository.js';
import { ShmClient } from '../../api/shm.client.js';
import { WithdrawalRepository } from '../../api/withdrawal.repository.js';
import {
  computeBalance,
  computeBonus,
  reconcileAmounts,
  type Reconciliation,
  summarizeUnpaid,
} from '../billing/ledger-reconciliation.js';
import { ClientExistenceService } from '../clients/client-existence.service.js';
import { OperatorTextScrubber } from '../operator-text.scrubber.js';
import type { Ledger } from './ledger.schema.js';

export interface LedgerQuery extends PageRequest {
  shm_user_id: number;
  from?: string;
  to?: string;
}

const FULL_HISTORY = { limit: 20_000 };

type Reconciliations = Record<'balance' | 'bonus', Reconciliation>;

@Injectable()
export class LedgerService {
  constructor(
    private readonly shm: ShmClient,
    private readonly existence: ClientExistenceService,
    private readonly payments: PaymentRepository,
    private readonly withdrawals: WithdrawalRepository,
    private readonly bonuses: BonusRepository,
    private readonly clients: ClientRepository,
    private readonly scrubber: OperatorTextScrubber,
  ) {}

  async readLedger(
    context: ReadContext,
    { shm_user_id: userId, from, to, limit, offset }: LedgerQuery,
  ): Promise<Ledger> {
    const { exists, client } = await this.existence.checkExistence(context, userId);
    const period = parseDateRange({ from, to }, this.shm.zone);
    if (exists === false) {
      const unknown = reconcileAmounts(undefined, undefined);
      return { exists, balance: unknown, bonus: unknown, payments: null, bonuses: null, withdraws: null };
    }

    const [payments, bonuses, withdrawals] = await Promise.all([
      context.readSource(
        'payments and the balance check',
        this.payments.listLedgerRows(userId, FULL_HISTORY),
      ),
      context.readSource('bonuses and their check', this.bonuses.listByClientId(userId, FULL_HISTORY)),
      context.readSource(
        'charges and the balance check',
        this.withdrawals.listByClientId(userId, FULL_HISTORY),
      ),
    ]);
    const [paid, granted, charged] = [
      getCompleteRows(context, payments),
      getCompleteRows(context, bonuses),
      getCompleteRows(context, withdrawals),
    ];
    const reconciliations = await this.confirmMismatches(context, client, {
      balance: reconcileAmounts(client?.balance, paid && charged && computeBalance(paid, charged)),
      bonus: reconcileAmounts(client?.bonus, granted && computeBonus(granted)),
    });

    const paginateHistory = <Row>(
      { rows, total }: Page<Row>,
      getDate: (row: Row) => string | null,
    ): Paging & { total: number; read: number; rows: Row[] } => {
      const inPeriod = from || to ? rows.filter((row) => isWithinRange(getDate(row) ?? '', period)) : rows;
      const page = paginateRows(inPeriod, { limit, offset });
      return { total, read: rows.length, ...toPaging(page, { limit, offset }), rows: page.rows };
    };
    return {
      exists,
      ...reconciliations,
      payments: payments.ok ? paginateHistory(this.scrubComments(payments.value), ({ date }) => date) : null,
      bonuses: bonuses.ok ? paginateHistory(this.scrubComments(bonuses.value), ({ date }) => date) : null,
      withdraws: withdrawals.ok
        ? {
            unsettled: charged ? summarizeUnpaid(charged) : null,
            ...paginateHistory(withdrawals.value, (row) => row.withdraw_date),
          }
        : null,
    };
  }

  private scrubComments<Row extends { comment: string | null }>(
    page: Page<Row>,
  ): Page<Omit<Row, 'comment'> & { comment?: string }> {
    return {
      ...page,
      rows: page.rows.map((row) => ({ ...row, comment: this.scrubber.excerptComment(row.comment) })),
    };
  }

  /** Reads the client again, because a payment between the reads would look like a mismatch. */
  private async confirmMismatches(
    context: ReadContext,
    client: Client | undefined,
    reconciliations: Reconciliations,
  ): Promise<Reconciliations> {
    const mismatched = (['balance', 'bonus'] as const).filter(
      (name) => reconciliations[name].matches === false,
    );
    if (!client || mismatched.length === 0) return reconciliations;

    const reread = await context.readSource(
      'both checks',
      this.clients.findById(client.user_id, { fresh: true }),
    );
    const isUnchanged = reread.ok
      ? reread.value?.balance === client.balance && reread.value.bonus === client.bonus
      : undefined;
    if (isUnchanged === false)
      context.addWarning(
        'reconciliation_incomplete',
        'The balance or bonus changed during the read. Call again.',
      );
    if (!isUnchanged)
      return {
        balance: reconcileAmounts(client.balance, undefined),
        bonus: reconcileAmounts(client.bonus, undefined),
      };

    for (const name of mismatched) {
      context.addWarning(
        `${name}_mismatch`,
        `The recorded ${name} differs from its history by ${reconciliations[name].delta}.`,
        'Look for a direct edit, a deleted row, a write that failed halfway, or a tariff that refunds in full.',
      );
    }
    return reconciliations;
  }
}

function getCompleteRows<Row>(context: ReadContext, { value: page }: Read<Page<Row>>): Row[] | undefined {
  if (!page || page.rows.length === page.total) return page?.rows;
  context.addWarning(
    'reconciliation_incomplete',
    `Only the newest ${FULL_HISTORY.limit} rows of a history are read.`,
  );
  return undefined;
}
