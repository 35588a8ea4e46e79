import { pick } from 'es-toolkit';
import { DAY_MS } from '../../units.js';
import type { ShmDatabase } from '../db/database.js';
import type { ClientRow, ServiceRow } from '../db/rows.js';
import type { JsonObject } from '../json.js';
import { toShmTime } from '../time.js';
import { addMoney, computeProportion } from '../money.js';

export interface ForecastOptions {
  days: number;
  blocked: boolean;
}

/** Computes the cash needed for upcoming renewals. A renewal that the bonus covers in full is omitted. */
export function computeForecast(db: ShmDatabase, client: ClientRow, options: ForecastOptions): JsonObject {
  let remainingBonus = Math.max(client.bonus, 0);
  const items = listDueServices(db, client, options).flatMap((service) => {
    const current = db.withdrawals.requireRow(service.withdraw_id);
    const tariff = db.tariffs.requireRow(service.service_id);
    const nextTariff = current.withdraw_date ? db.tariffs.getRow(service.next) : undefined;
    const { cost, discount } = nextTariff ? { cost: nextTariff.cost, discount: client.discount } : current;
    const { name, service_id, period: months } = nextTariff ?? tariff;
    const price = computeProportion(cost, 100 - discount, 100);
    const bonus = Math.min(remainingBonus, price);
    remainingBonus = addMoney(remainingBonus, -bonus);
    if (bonus === price) return [];
    return {
      ...pick(current, ['cost', 'months', 'qnt', 'discount', 'total']),
      name: tariff.name,
      service_id: String(service.service_id),
      usi: String(service.user_service_id),
      user_service_id: String(service.user_service_id),
      status: service.status,
      expire: service.expire ?? '',
      next: { name, service_id, cost, months, qnt: 1, discount, bonus, total: addMoney(price, -bonus) },
    };
  });
  const due = addMoney(-client.balance, ...items.map(({ next }) => next.total));
  return {
    balance: client.balance,
    bonuses: client.bonus,
    ...(client.balance <= 0 && { dept: Math.abs(client.balance) }),
    items,
    total: items.length > 0 ? Math.max(due, 0) : 0,
  };
}

function listDueServices(
  db: ShmDatabase,
  client: ClientRow,
  { days, blocked }: ForecastOptions,
): ServiceRow[] {
  const statuses = ['INIT', 'PROGRESS', 'ACTIVE', 'NOT PAID', ...(blocked ? ['BLOCK'] : [])];
  const firstDayAfter = toShmTime(db.clock.now() + (days + 1) * DAY_MS).slice(0, 10);
  return db.services
    .findRows('user_id', client.user_id)
    .filter(({ auto_bill, withdraw_id, status }) => auto_bill && withdraw_id && statuses.includes(status))
    .filter(({ expire, next }) => expire === null || (expire < firstDayAfter && next !== -1));
}
