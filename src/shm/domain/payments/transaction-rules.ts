import { sumAmounts } from '../../../common/money.js';
import { ToolError } from '../../../toolkit/index.js';
import { isManualPayment } from '../../api/payment.schema.js';
import {
  getCallbackKey,
  type TransactionKind,
  type TransactionRow,
} from '../../api/transaction.repository.js';

export interface TransactionRequest {
  shm_user_id: number;
  kind: TransactionKind;
  /** For a refund, that of the refunded payment. */
  transaction_id: string;
  amount: number;
  pay_system?: string;
}

/** A shorter id also occurs by chance in other clients' callbacks, as an amount or a client id. */
const MIN_DISTINCTIVE_ID_LENGTH = 8;

export function hasKey({ uniq_key }: TransactionRow, key: string): boolean {
  return uniq_key?.toLowerCase() === key.toLowerCase();
}

export function selectRelatedRows(rows: TransactionRow[], request: TransactionRequest): TransactionRow[] {
  const { shm_user_id, transaction_id, pay_system } = request;
  if (transaction_id.length >= MIN_DISTINCTIVE_ID_LENGTH) return rows;
  return rows.filter(
    (row) =>
      row.user_id === shm_user_id ||
      (row.pay_system_id?.toLowerCase() === pay_system?.toLowerCase() &&
        (row.isRecorded || hasKey(row, transaction_id))),
  );
}

/** Refuses a transaction that the gateway, this tool or a manual entry has entered, unless that was reversed. */
export function rejectRecorded(
  rows: TransactionRow[],
  { kind, transaction_id }: Pick<TransactionRequest, 'kind' | 'transaction_id'>,
): void {
  const sign = kind === 'payment' ? 1 : -1;
  const manualRows = rows.filter(isManualPayment);
  for (const group of [selectGatewayRows(rows, kind), manualRows]) {
    const row = group.find(({ money }) => money * sign > 0);
    if (!row || sumMoney(group) * sign <= 0) continue;
    throw new ToolError(
      'precondition_failed',
      `The ${kind} of transaction_id=${transaction_id} is already in SHM: id=${row.id}, user_id=${row.user_id}, money=${row.money}, date=${row.date}`,
      {
        remedy:
          group === manualRows
            ? 'That is a manual entry, which is not revenue. Reverse it with billing_adjust, with the transaction id in comment, and repeat this call.'
            : undefined,
      },
    );
  }
}

/** The client's payment that a refund returns. */
export function requireRefundedPayment(rows: TransactionRow[], request: TransactionRequest): TransactionRow {
  const { shm_user_id, transaction_id, amount, pay_system } = request;
  const ownRows = selectGatewayRows(rows, 'payment').filter(({ user_id }) => user_id === shm_user_id);
  const credits = ownRows.filter(({ money }) => money > 0);
  // Later automatic payments can name the first one, as the id of the saved card.
  const payment =
    credits.find(({ isRecorded }) => isRecorded) ??
    credits.find((row) => hasKey(row, getCallbackKey('payment', transaction_id))) ??
    credits.at(-1);
  if (!payment || sumMoney(ownRows) <= 0)
    throw new ToolError(
      'target_not_found',
      `shm_user_id=${shm_user_id} has no gateway payment with transaction_id=${transaction_id}`,
      {
        remedy:
          "A refund takes the refunded payment's id; payment_find shows it. Record a missed payment first.",
      },
    );
  if (amount > payment.money)
    throw new ToolError(
      'invalid_input',
      `amount=${amount} exceeds the ${payment.money} of payment id=${payment.id}`,
    );
  if (pay_system !== undefined && pay_system.toLowerCase() !== payment.pay_system_id?.toLowerCase())
    throw new ToolError(
      'invalid_input',
      `pay_system=${pay_system} differs from the ${payment.pay_system_id} of payment id=${payment.id}`,
    );
  return payment;
}

export function selectGatewayRows(rows: TransactionRow[], kind: TransactionKind): TransactionRow[] {
  return rows.filter((row) => row.kind === kind && !isManualPayment(row));
}

export function sumMoney(rows: TransactionRow[]): number {
  return sumAmounts(rows.map(({ money }) => money));
}
