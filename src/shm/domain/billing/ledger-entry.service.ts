import { Injectable } from '@nestjs/common';
import { maxBy } from 'es-toolkit';
import { sumAmounts } from '../../../common/money.js';
import type { Attempt, VerificationResult } from '../../../plan/index.js';
import { BonusRepository } from '../../api/bonus.repository.js';
import { type EntryRow, LedgerRepository } from '../../api/ledger.repository.js';
import { PaymentRepository } from '../../api/payment.repository.js';
import type { ManualRefund } from './refund-rules.js';

export type BalanceType = 'balance' | 'bonus';

/** One row to add to a client's payments or bonuses. */
export interface LedgerEntry {
  user_id: number;
  /** Stored attempts have this key, so it cannot be renamed. */
  purse: BalanceType;
  amount: number;
  note: string;
  /** The withdrawal that it refunds, or whose refund it reverses. */
  refundOf?: number;
}

const RECENT_ROWS = 25;

/** Adds ledger rows that carry their plan's id, by which a write is verified. */
@Injectable()
export class LedgerEntryService {
  private readonly ledgers: Record<BalanceType, LedgerRepository>;

  constructor(payments: PaymentRepository, bonuses: BonusRepository) {
    this.ledgers = { balance: payments, bonus: bonuses };
  }

  /** Newest first. */
  listRecent(userId: number, balanceType: BalanceType): Promise<EntryRow[]> {
    return this.ledgers[balanceType].listRecentEntries(userId, RECENT_ROWS);
  }

  /** The net amount that hq-mcp refunded for `withdrawId`. SHM's own billing ignores these refunds. */
  async findRefund(userId: number, withdrawId: number): Promise<ManualRefund | null> {
    const rows = await this.ledgers.balance.listMarkedEntries(
      userId,
      'hq_refund',
      getRefundMarker(withdrawId),
    );
    const amount = sumAmounts(rows.map((row) => row.amount));
    const marker = maxBy(rows, ({ id }) => id)?.marker ?? '';
    return amount > 0 ? { amount, planId: marker.replace(getPlanMarker(''), '') } : null;
  }

  async addEntry({
    planId,
    change: { user_id, purse: balanceType, amount, note, refundOf },
  }: Attempt<LedgerEntry>): Promise<void> {
    const hq_refund = refundOf === undefined ? undefined : getRefundMarker(refundOf);
    const comment = { msg: note, hq_plan: getPlanMarker(planId), hq_refund };
    await this.ledgers[balanceType].createEntry({ user_id, comment }, amount);
  }

  async verifyEntry({
    planId,
    change: { user_id, purse: balanceType, amount },
  }: Attempt<LedgerEntry>): Promise<VerificationResult> {
    const rows = await this.ledgers[balanceType].listMarkedEntries(user_id, 'hq_plan', getPlanMarker(planId));
    const [row] = rows;
    if (!row) return { effect: 'none', observed: { user_id } };
    const observed = {
      user_id,
      [balanceType === 'balance' ? 'payment' : 'bonus']: { id: row.id, date: row.date, amount: row.amount },
      rows: rows.length,
    };
    return { effect: rows.length === 1 && row.amount === amount ? 'whole' : 'part', observed };
  }
}

export function getPlanMarker(planId: string): string {
  return `hq-plan:${planId}`;
}

function getRefundMarker(withdrawId: number): string {
  return `withdrawal:${withdrawId}`;
}
