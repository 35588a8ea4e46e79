import type { ShmDatabase } from '../db/database.js';
import type { ServiceRow } from '../db/rows.js';
import { toNumber } from '../json.js';
import { roundLikePerl } from '../money.js';

/** The client's bonus that the service's tariff accepts towards `total`. */
export function getAvailableBonus(db: ShmDatabase, service: ServiceRow, total: number): number {
  const bonus = Math.max(db.clients.requireRow(service.user_id).bonus, 0);
  const percent = Math.trunc(
    toNumber(db.tariffs.requireRow(service.service_id).config?.limit_bonus_percent ?? 100),
  );
  return percent >= 100 ? bonus : roundLikePerl(Math.min(bonus, (Math.max(total, 0) * percent) / 100));
}

/** SHM's `calc_payment`, which compares in floating point. */
export function canAffordPeriod(db: ShmDatabase, service: ServiceRow, total: number): boolean {
  let root = service;
  while (root.parent) root = db.services.requireRow(root.parent);
  const { is_composite } = db.tariffs.requireRow(root.service_id);
  if (is_composite && root !== service && !db.withdrawals.getRow(root.withdraw_id)?.withdraw_date)
    return false;
  const required = is_composite && root === service ? sumCompositeTotal(db, root) : total;
  const { balance, credit, can_overdraft } = db.clients.requireRow(service.user_id);
  return (
    required <= 0 ||
    Boolean(can_overdraft) ||
    balance + credit + getAvailableBonus(db, service, total) >= required
  );
}

/** The current withdrawals of a service and its children, paid or not. */
function sumCompositeTotal(db: ShmDatabase, service: ServiceRow): number {
  return db.services
    .findRows('parent', service.user_service_id)
    .filter(({ status }) => status !== 'REMOVED')
    .reduce(
      (sum, child) => sum + sumCompositeTotal(db, child),
      db.withdrawals.getRow(service.withdraw_id)?.total ?? 0,
    );
}
