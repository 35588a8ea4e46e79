import { Injectable } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import type { Attempt, Draft, VerificationResult } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import type { BillingColumn, Withdrawal } from '../../api/withdrawal.schema.js';
import { type LedgerEntry, LedgerEntryService } from '../billing/ledger-entry.service.js';
import { computeUnusedCash } from '../billing/model/settlement.js';
import { getRefundablePeriod, getRefundKey } from '../billing/refund-rules.js';
import {
  ServiceWithdrawalsService,
  type ServiceWithWithdrawals,
} from '../billing/service-withdrawals.service.js';
import { hasExpired } from '../expiry.js';
import { createServiceSubject } from '../subjects.js';
import { EntryDraftService } from './entry-draft.service.js';

export interface RefundRequest {
  user_id: number;
  user_service_id: number;
  part: 'whole' | 'unused';
  comment: string;
  allow_duplicate: boolean;
}

@Injectable()
export class RefundService {
  constructor(
    private readonly services: ServiceWithdrawalsService,
    private readonly drafts: EntryDraftService,
    private readonly entries: LedgerEntryService,
  ) {}

  async draftChange({
    user_id,
    user_service_id,
    part,
    comment,
    allow_duplicate,
  }: RefundRequest): Promise<Draft<LedgerEntry>> {
    const { service, children } = await this.services.requireOwnedService(user_id, user_service_id);
    const period = getRefundablePeriod(service);
    await this.rejectIfRefunded(user_id, period.withdraw_id);

    const unusedCash = computeUnusedCash(service, Date.now());
    const amount = part === 'unused' ? unusedCash : period.total;
    if (amount === 0)
      throw new ToolError(
        'precondition_failed',
        `part=unused is 0: the period of user_service_id=${user_service_id} ended on ${period.end_date}`,
        { remedy: 'To return the whole period, pass part=whole.' },
      );

    const entry: LedgerEntry = {
      user_id,
      purse: 'balance',
      amount,
      note: comment,
      refundOf: period.withdraw_id,
    };
    const payment = await this.drafts.draftEntry(entry, allow_duplicate);
    const periodFields = {
      user_service_id,
      status: service.status,
      expire: service.expire,
      withdraw_id: period.withdraw_id,
      withdraw_total: period.total,
      withdraw_bonus: period.bonus,
      withdraw_period_start: period.withdraw_date,
      withdraw_period_end: period.end_date,
    };
    return {
      ...payment,
      subjects: uniqBy(
        [...payment.subjects, createServiceSubject(service)],
        ({ type, id }) => `${type}:${id}`,
      ),
      deduplicationKeys: [...(payment.deduplicationKeys ?? []), getRefundKey(period.withdraw_id)],
      before: { ...payment.before, ...periodFields },
      after: { ...payment.after, user_service_id, money: amount },
      preconditions: { ...payment.preconditions, ...periodFields, ...(part === 'unused' && { amount }) },
      sideEffects: [
        ...describeAlternative(part, period.total, unusedCash),
        ...describeSideEffects(service, period, children),
        ...payment.sideEffects,
      ],
    };
  }

  performWrite(attempt: Attempt<LedgerEntry>): Promise<void> {
    return this.entries.addEntry(attempt);
  }

  async verifyWrite(attempt: Attempt<LedgerEntry>): Promise<VerificationResult> {
    const { effect, observed } = await this.entries.verifyEntry(attempt);
    return {
      effect,
      observed: effect === 'whole' ? { ...observed, refunded: attempt.change.amount } : observed,
    };
  }

  async draftUndo(attempt: Attempt<LedgerEntry>): Promise<Draft<LedgerEntry>> {
    const { user_id, amount, refundOf } = attempt.change;
    if (refundOf === undefined) return this.drafts.draftReversal(attempt);
    // Undoing an undo is a refund.
    if (amount < 0) await this.requireStillRefundable(user_id, refundOf);
    const payment = await this.drafts.draftReversal(attempt);
    return { ...payment, deduplicationKeys: [...(payment.deduplicationKeys ?? []), getRefundKey(refundOf)] };
  }

  /** A tariff change refunds the period and leaves no mark on it, so only a current one can be checked. */
  private async requireStillRefundable(userId: number, withdrawId: number): Promise<void> {
    const service = (await this.services.listByClientId(userId)).find(
      ({ withdraw_id }) => withdraw_id === withdrawId,
    );
    if (!service)
      throw new ToolError(
        'precondition_failed',
        `withdraw_id=${withdrawId} is no longer a current period, and SHM may have refunded it`,
        { remedy: 'To credit more deliberately, use billing_adjust.' },
      );
    getRefundablePeriod(service);
    await this.rejectIfRefunded(userId, withdrawId);
  }

  private async rejectIfRefunded(userId: number, withdrawId: number): Promise<void> {
    const refund = await this.entries.findRefund(userId, withdrawId);
    if (!refund) return;
    throw new ToolError(
      'precondition_failed',
      `withdraw_id=${withdrawId} was refunded before: ${refund.amount} was returned`,
      {
        remedy: 'To credit more deliberately, use billing_adjust.',
      },
    );
  }
}

function describeAlternative(part: RefundRequest['part'], total: number, unusedCash: number): string[] {
  if (unusedCash === total || unusedCash === 0) return [];
  return part === 'whole'
    ? [
        `This returns the whole period. part=unused returns ${unusedCash} instead, for the days that are left.`,
      ]
    : [
        `This returns the days that are left, and the rest cannot be refunded later. part=whole returns ${total} instead.`,
      ];
}

function describeSideEffects(
  service: ServiceWithWithdrawals,
  { bonus }: Withdrawal<BillingColumn>,
  children: ServiceWithWithdrawals[],
): string[] {
  const { status, config } = service;
  return [
    status !== 'REMOVED' &&
      !hasExpired(service) &&
      !config.no_money_back &&
      'SHM does not know of this refund. Until expiry, delete and an immediate change_plan are refused here; done in SHM or by the client, they refund the period twice.',
    status === 'ACTIVE' && 'The service keeps running.',
    status === 'REMOVED' && 'The service is removed; this returns the cash for its last period.',
    bonus > 0 && `The ${bonus} paid in bonus is not returned.`,
    children.some(({ current }) => current) && 'What was paid for its child services is not returned.',
  ].filter((effect) => effect !== false);
}
