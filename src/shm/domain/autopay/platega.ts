import { isPlainObject, mapValues, pick, uniq } from 'es-toolkit';
import type { CommentedPayment } from '../../api/payment.repository.js';
import type { AutopayRow, Subscription, SubscriptionState } from './autopay.schema.js';

export function isPlatega({ pay_system_id }: CommentedPayment): boolean {
  return /^platega/i.test(pay_system_id ?? '');
}

export function isCancelFee({ kind }: Pick<AutopayRow, 'kind'>): boolean {
  return /^autopay_cancel/i.test(kind ?? '');
}

/** Undefined for an ordinary payment. Fields are found in any spelling: `subscriptionId`, `subscription_id`. */
export function parseAutopayRow(
  payment: CommentedPayment,
  parseTime: (dateText: string) => string | null,
): AutopayRow | undefined {
  const comment = isPlainObject(payment.comment) ? payment.comment : {};
  const findField = (name: string): string | null =>
    Object.keys(comment).find((key) => key.toLowerCase().replaceAll(/[_-]/g, '') === name) ?? null;
  const getText = (name: string): string | null => {
    const value: unknown = comment[findField(name) ?? name];
    return typeof value === 'string' || typeof value === 'number'
      ? String(value).slice(0, 100) || null
      : null;
  };
  const getNumber = (name: string): number | null =>
    /^-?\d+(\.\d+)?$/.test(getText(name) ?? '') ? Number(getText(name)) : null;

  const row = {
    pay_id: payment.id,
    date: payment.date,
    money: payment.money,
    status: getText('status'),
    kind: getText('kind'),
    reason: getText('reason'),
    subscription_id: getText('subscriptionid'),
    subscription_id_field: findField('subscriptionid'),
    next_charge_at: parseTime(getText('nextchargeat') ?? ''),
    payment_method: getText('paymentmethod'),
    fee_rate: getNumber('feerate'),
    charge_amount: getNumber('chargeamount'),
    charge_date: parseTime(getText('chargedate') ?? ''),
    charge_source: getText('chargesource'),
    charges_count: getNumber('chargescount'),
  };
  const isAutopay =
    row.subscription_id !== null ||
    row.charges_count !== null ||
    /^autopay/i.test(row.kind ?? '') ||
    /^platega_sub/i.test(payment.pay_system_id ?? '');
  return isAutopay ? { ...row, state: getSubscriptionState(payment, row) } : undefined;
}

const CODE = /^[\w-]+$/;

/** Replaces free text from the comment with `marker`, for callers who may not read notes. */
export function withCodesOnly(row: AutopayRow, marker: string): AutopayRow {
  const freeTextFields = pick(row, ['status', 'reason', 'payment_method', 'charge_source']);
  return {
    ...row,
    ...mapValues(freeTextFields, (text) => (text === null || CODE.test(text) ? text : marker)),
    kind: row.kind?.replace(/[^\w-].*/s, '') ?? null,
  };
}

function getSubscriptionState(
  payment: CommentedPayment,
  row: Pick<AutopayRow, 'kind' | 'status'>,
): SubscriptionState {
  if (isCancelFee(row)) return 'cancelled';
  // For another pay system, `status` may describe only this payment.
  if (!isPlatega(payment)) return 'unknown';
  if (/^confirmed$/i.test(row.status ?? '')) return 'connected';
  return /^cancell?ed$/i.test(row.status ?? '') ? 'cancelled' : 'unknown';
}

/** Takes rows newest first, and keeps that order. The newest row of each sets its state. */
export function groupSubscriptions(rows: AutopayRow[]): Subscription[] {
  return [...Map.groupBy(rows, (row) => row.subscription_id).values()].flatMap((subscriptionRows) => {
    const [newest] = subscriptionRows;
    if (!newest) return [];
    return {
      id: newest.subscription_id,
      id_fields: uniq(subscriptionRows.flatMap((row) => row.subscription_id_field ?? [])),
      state: newest.state,
      status: newest.status,
      next_charge_at: newest.state === 'connected' ? newest.next_charge_at : null,
      payment_method: subscriptionRows.find((row) => row.payment_method)?.payment_method ?? null,
      charges_seen: subscriptionRows.filter((row) => row.money > 0 && !isCancelFee(row)).length,
      charges_recorded: subscriptionRows.find((row) => row.charges_count !== null)?.charges_count ?? null,
      first_seen: subscriptionRows.at(-1)?.date,
      last_seen: newest.date,
      cancelled_by_fee: isCancelFee(newest),
      rows: subscriptionRows.length,
    };
  });
}
