import { Injectable } from '@nestjs/common';
import { DAY_MS } from '../../../common/time.js';
import type { Attempt, Draft, VerificationResult } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { ConfigRepository } from '../../api/config.repository.js';
import { isManualPayment } from '../../api/payment.schema.js';
import {
  getCallbackKey,
  type TransactionKind,
  TransactionRepository,
} from '../../api/transaction.repository.js';
import { getPlanMarker, type LedgerEntry, LedgerEntryService } from '../billing/ledger-entry.service.js';
import { EntryDraftService } from '../ledger/entry-draft.service.js';
import {
  hasKey,
  rejectRecorded,
  requireRefundedPayment,
  selectGatewayRows,
  selectRelatedRows,
  sumMoney,
  type TransactionRequest,
} from './transaction-rules.js';

export interface TransactionEntry extends LedgerEntry {
  kind: TransactionKind;
  transactionId: string;
  paySystem: string;
  /** Null when an earlier row holds the callback's key, so the plan's marker is sent instead. */
  callbackKey: string | null;
}

const SIMILAR_ENTRY_AGE_MS = 7 * DAY_MS;

/** Enters a gateway's payment or refund on its pay system, at most once for a transaction id. */
@Injectable()
export class TransactionRecordService {
  constructor(
    private readonly transactions: TransactionRepository,
    private readonly config: ConfigRepository,
    private readonly drafts: EntryDraftService,
    private readonly entries: LedgerEntryService,
  ) {}

  async draftRecord(request: TransactionRequest): Promise<Draft<TransactionEntry>> {
    const { shm_user_id: user_id, kind, transaction_id: transactionId } = request;
    const rows = selectRelatedRows(await this.transactions.listRows(transactionId), request);
    rejectRecorded(rows, request);
    const knownPaySystem =
      kind === 'refund'
        ? requireRefundedPayment(rows, request).pay_system_id
        : await this.transactions.findPaySystem(requirePaySystem(request));
    const paySystem = knownPaySystem ?? requirePaySystem(request);
    const key = getCallbackKey(kind, transactionId);
    const isKeyStored = rows.some((row) => row.user_id === user_id && hasKey(row, key));
    const entry: TransactionEntry = {
      user_id,
      purse: 'balance',
      amount: kind === 'refund' ? -request.amount : request.amount,
      note: `Gateway ${kind} of transaction ${transactionId}`,
      kind,
      transactionId,
      paySystem,
      callbackKey: isKeyStored ? null : key,
    };
    const ignoresCallback = isKeyStored || !(await this.config.isVersion3OrLater());
    const draft = await this.draftEntry(entry, [
      await this.describeSimilarEntry(entry),
      knownPaySystem === null && `No payment has pay_system=${paySystem} yet; check the spelling.`,
      ignoresCallback
        ? `SHM ignores a late callback whose uniq_key is ${key}; one with another key or none is entered again.`
        : "SHM 3 does not store the transaction's key, so a late callback would be entered again. Stop the gateway's retries first.",
      `The gateway is not asked: check the ${kind} there. It counts in today's revenue, whatever its date at the gateway.`,
    ]);
    if (ignoresCallback) return draft;
    const unpredictable = draft.subjects
      .filter(({ type }) => type === 'client')
      .map((subject) => ({ subject, description: `A late callback would enter the ${kind} again.` }));
    return { ...draft, effects: { ...draft.effects, unpredictable } };
  }

  async draftReversal({ planId, change }: Attempt<TransactionEntry>): Promise<Draft<TransactionEntry>> {
    const rows = (await this.transactions.listRows(change.transactionId)).filter(
      ({ user_id }) => user_id === change.user_id,
    );
    const isCredit = change.kind === 'payment' && change.amount > 0;
    const isOnlyCredit = sumMoney(selectGatewayRows(rows, 'payment')) <= change.amount;
    if (isCredit && isOnlyCredit && sumMoney(selectGatewayRows(rows, 'refund')) < 0)
      throw new ToolError(
        'not_reversible',
        `transaction_id=${change.transactionId} has been refunded since plan_id=${planId}; undo the refund first`,
      );
    const entry = { ...change, amount: -change.amount, note: `Undo of plan ${planId}`, callbackKey: null };
    // Undoing an undo enters the transaction again.
    if (entry.amount > 0 === (entry.kind === 'payment'))
      rejectRecorded(rows, { kind: entry.kind, transaction_id: entry.transactionId });
    return this.draftEntry(entry, []);
  }

  async addEntry({ planId, change }: Attempt<TransactionEntry>): Promise<void> {
    const hq_plan = getPlanMarker(planId);
    await this.transactions.createRow({
      user_id: change.user_id,
      money: change.amount,
      pay_system_id: change.paySystem,
      uniq_key: change.callbackKey ?? hq_plan,
      comment: { msg: change.note, hq_plan, hq_transaction: `${change.kind}:${change.transactionId}` },
    });
  }

  verifyEntry(attempt: Attempt<TransactionEntry>): Promise<VerificationResult> {
    return this.entries.verifyEntry(attempt);
  }

  private async draftEntry(
    entry: TransactionEntry,
    notes: (string | false)[],
  ): Promise<Draft<TransactionEntry>> {
    const { kind, transactionId, paySystem } = entry;
    const draft = await this.drafts.draftEntry(entry, true);
    // Without the client's id, so that one transaction cannot be entered for two clients at once.
    const transactionKey = `shm:transaction:${paySystem}:${transactionId}`.toLowerCase();
    return {
      ...draft,
      locks: [...draft.locks, 'shm:transactions'],
      after: { ...draft.after, pay_system: paySystem, transaction_id: transactionId },
      sideEffects: [...notes.filter((note) => note !== false), ...draft.sideEffects],
      undo: {
        possible: true,
        note: `${draft.undo.note} Revenue nets to zero, and SHM 2 still ignores the gateway's callback.`,
      },
      deduplicationKeys: [`${transactionKey}:${kind}:${Math.sign(entry.amount)}`],
      change: entry,
    };
  }

  /** Some gateways store no id, and staff may have entered the amount without one. */
  private async describeSimilarEntry({ user_id, amount }: TransactionEntry): Promise<string | false> {
    const similar = (await this.entries.listRecent(user_id, 'balance')).find(
      (row) => row.amount === amount && Date.now() - Date.parse(row.date) < SIMILAR_ENTRY_AGE_MS,
    );
    return (
      similar !== undefined &&
      `Payment id=${similar.id} of ${similar.date} has the same amount; check that it is not this transaction.`
    );
  }
}

function requirePaySystem({ pay_system }: TransactionRequest): string {
  if (pay_system !== undefined && !isManualPayment({ pay_system_id: pay_system })) return pay_system;
  throw new ToolError('invalid_input', `pay_system=${pay_system ?? '(omitted)'} must name the gateway`, {
    remedy: 'Money that no gateway took is entered with billing_adjust.',
  });
}
