import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { CREATE_PAYMENT, type FullPayment, PaymentRepository } from './payment.repository.js';
import { PAYMENTS } from './payment.schema.js';
import { ShmClient } from './shm.client.js';

export const TRANSACTION_KINDS = ['payment', 'refund'] as const;

export type TransactionKind = (typeof TRANSACTION_KINDS)[number];

export interface TransactionRow extends Omit<FullPayment, 'comment'> {
  /** A row that undoes another has that row's kind and the opposite sign. */
  kind: TransactionKind;
  /** Written by `payment_record`. */
  isRecorded: boolean;
}

export interface NewTransactionRow {
  user_id: number;
  money: number;
  pay_system_id: string;
  uniq_key: string;
  comment: { msg: string; hq_plan: string; hq_transaction: string };
}

const recordedKind = z
  .object({ hq_transaction: z.string() })
  .transform(({ hq_transaction }) => TRANSACTION_KINDS.find((kind) => hq_transaction.startsWith(`${kind}:`)));

/** The `uniq_key` that a gateway's callback sends. A refund's has the form that SHM's YooKassa script uses. */
export function getCallbackKey(kind: TransactionKind, transactionId: string): string {
  return kind === 'refund' ? `refund-${transactionId}` : transactionId;
}

/** The payment rows of a gateway's transactions. */
@Injectable()
export class TransactionRepository {
  constructor(
    private readonly shm: ShmClient,
    private readonly payments: PaymentRepository,
  ) {}

  /** Every client's rows that name `transactionId`, newest first. */
  async listRows(transactionId: string): Promise<TransactionRow[]> {
    const keys = TRANSACTION_KINDS.map((kind) => getCallbackKey(kind, transactionId));
    const rows = await this.payments.listReferencing(transactionId, keys);
    return rows.map(({ comment, ...row }) => {
      const kind = recordedKind.safeParse(comment).data;
      return { ...row, kind: kind ?? (row.money < 0 ? 'refund' : 'payment'), isRecorded: kind !== undefined };
    });
  }

  /** As the newest payment spells it; null if no payment has this pay system in any letter case. */
  async findPaySystem(name: string): Promise<string | null> {
    const { rows } = await this.shm.listRows(PAYMENTS, { where: { pay_system_id: name }, limit: 1 });
    return rows[0]?.pay_system_id ?? null;
  }

  /** For a `uniq_key` that the client already has, SHM 2 writes nothing. SHM 3 drops the key. */
  async createRow(body: NewTransactionRow): Promise<void> {
    await this.shm.call(CREATE_PAYMENT, { body });
  }
}
