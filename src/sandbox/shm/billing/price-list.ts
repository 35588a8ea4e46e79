import type { ShmDatabase } from '../db/database.js';
import type { ClientRow, TariffRow } from '../db/rows.js';
import { toNumber, type JsonObject } from '../json.js';
import { addMoney, computeProportion } from '../money.js';

/** What the client may order, at the client's prices. */
export function buildPriceList(db: ShmDatabase, client: ClientRow): JsonObject[] {
  const orderedTariffIds = new Set(
    db.withdrawals.findRows('user_id', client.user_id).map(({ service_id }) => service_id),
  );
  return db.tariffs
    .listRows()
    .filter(({ allow_to_order, deleted }) => allow_to_order && !deleted)
    .filter(({ config, service_id }) => !(config?.order_only_once && orderedTariffIds.has(service_id)))
    .map((tariff) => {
      const cost = tariff.is_composite ? computeCompositeCost(db, tariff, 1) : tariff.cost;
      const discount = tariff.no_discount ? 0 : client.discount;
      const realCost = computeProportion(cost, 100 - discount, 100);
      const bonus = Math.min(Math.max(client.bonus, 0), realCost);
      return {
        ...tariff,
        config: tariff.config ?? {},
        partial_renew: null,
        cost,
        discount,
        cost_discount: addMoney(cost, -realCost),
        cost_bonus: bonus,
        real_cost: realCost,
        real_cost_with_bonuses: addMoney(realCost, -bonus),
      };
    });
}

function computeCompositeCost(db: ShmDatabase, tariff: TariffRow, quantity: number): number {
  const parts = (tariff.children ?? []).map(({ service_id, qnt }) =>
    computeCompositeCost(db, db.tariffs.requireRow(toNumber(service_id)), toNumber(qnt) || 1),
  );
  return addMoney(computeProportion(tariff.cost, quantity, 1), ...parts);
}
