import { toCents } from '../../common/money.js';
import type { CLIENT_BALANCES } from '../../shm/api/client.schema.js';
import type { Payment } from '../../shm/api/payment.repository.js';
import { isManualPayment } from '../../shm/api/payment.schema.js';
import type { SERVICE_LIFECYCLES } from '../../shm/api/service.schema.js';
import type { RowOf } from '../../shm/api/shm-table.js';
import type { BillingTariff } from '../../shm/api/tariff.repository.js';
import type { FULL_WITHDRAWALS } from '../../shm/api/withdrawal.schema.js';
import type { TableRow } from '../tables.js';

export function toTimestamp(isoTime: string | null): number | null {
  return isoTime === null ? null : Date.parse(isoTime);
}

function toFlag(value: boolean | null): 0 | 1 {
  return value ? 1 : 0;
}

export function toClientRow(client: RowOf<typeof CLIENT_BALANCES>): TableRow<'clients'> {
  return {
    user_id: client.user_id,
    partner_id: client.partner_id || null,
    balance_cents: toCents(client.balance),
    bonus_cents: toCents(client.bonus),
    credit_cents: client.credit === null ? null : toCents(client.credit),
    discount: client.discount,
    can_overdraft: client.can_overdraft === null ? null : toFlag(client.can_overdraft),
    is_blocked: toFlag(client.block),
    created_at: toTimestamp(client.created),
  };
}

export function toTariffRow(tariff: BillingTariff): TableRow<'tariffs'> {
  return {
    service_id: tariff.service_id,
    name: tariff.name,
    category: tariff.category,
    cost_cents: toCents(tariff.cost),
    period: tariff.period,
    is_deleted: toFlag(tariff.deleted),
    document: JSON.stringify(tariff),
  };
}

export function toServiceRow(service: RowOf<typeof SERVICE_LIFECYCLES>): TableRow<'services'> {
  return {
    user_service_id: service.user_service_id,
    user_id: service.user_id,
    service_id: service.service_id,
    category: service.category,
    status: service.status,
    parent: service.parent,
    next: service.next,
    auto_bill: toFlag(service.auto_bill),
    withdraw_id: service.withdraw_id,
    created_at: toTimestamp(service.created),
    expires_at: toTimestamp(service.expire),
  };
}

export function toWithdrawalRow(withdrawal: RowOf<typeof FULL_WITHDRAWALS>): TableRow<'withdrawals'> {
  return {
    withdraw_id: withdrawal.withdraw_id,
    user_id: withdrawal.user_id,
    user_service_id: withdrawal.user_service_id,
    service_id: withdrawal.service_id,
    cost_cents: toCents(withdrawal.cost),
    discount: withdrawal.discount,
    qnt: withdrawal.qnt,
    months: withdrawal.months,
    total_cents: toCents(withdrawal.total),
    bonus_cents: toCents(withdrawal.bonus),
    starts_at: toTimestamp(withdrawal.withdraw_date),
    ends_at: toTimestamp(withdrawal.end_date),
  };
}

export function toPaymentRow(
  payment: Payment,
  serviceRefunds: ReadonlyMap<number, number | null>,
): TableRow<'payments'> {
  const manualKind = serviceRefunds.has(payment.id) ? 'service_refund' : 'adjustment';
  const paySystemKind = payment.money < 0 ? 'refund' : 'payment';
  return {
    id: payment.id,
    user_id: payment.user_id,
    pay_system_id: payment.pay_system_id,
    money_cents: toCents(payment.money),
    kind: isManualPayment(payment) ? manualKind : paySystemKind,
    refunded_withdraw_id: serviceRefunds.get(payment.id) ?? null,
    paid_at: Date.parse(payment.date),
    paid_on: payment.date.slice(0, 10),
  };
}
