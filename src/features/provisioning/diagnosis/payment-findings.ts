import type { Client } from '../../../shm/api/client.repository.js';
import type { Payment } from '../../../shm/api/payment.repository.js';
import type { ReadContext } from '../../../toolkit/index.js';

export const RECENT_PAYMENT_COUNT = 5;

const DUPLICATE_WINDOW_MINUTES = 10;

/** For a client without any service: whether money that was paid in is still on the balance. */
export function hasUnspentPayment({ balance }: Client, payments: Payment[] = []): boolean {
  return balance > 0 && payments.some(({ money }) => money > 0);
}

/** `payments` are newest first. A pair is skipped if a later entry has reversed that amount. */
export function warnOfDuplicatePayments(context: ReadContext, payments: Payment[] = []): void {
  for (const [index, payment] of payments.entries()) {
    const { id, money, date } = payment;
    const earlier = payments
      .slice(index + 1)
      .find(
        (other) =>
          other.money === money &&
          Math.abs(Date.parse(date) - Date.parse(other.date)) <= DUPLICATE_WINDOW_MINUTES * 60_000,
      );
    if (money <= 0 || !earlier || payments.some((other) => other.id > earlier.id && other.money === -money))
      continue;
    context.addWarning(
      'possible_duplicate_payment',
      `Payments ${earlier.id} and ${id} are both of ${money}, within ${DUPLICATE_WINDOW_MINUTES} minutes.`,
      "The client may have paid twice, or one payment was credited twice. Compare them with the pay system's records.",
    );
  }
}
