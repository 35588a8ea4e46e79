import { addMoney, roundMoney } from '../money.js';
import { createInternalError, createApiError, toRowsResult, type RouteResult } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toText, toCollationKey, isJsonObject, type JsonObject } from '../json.js';

const STORABLE_AMOUNT = /^-?\d{1,8}(\.\d+)?$/;

export function registerPaymentRoutes(router: ShmRouter): void {
  const { payments, bonuses, withdrawals, tariffs } = router.shm;

  router.get('/admin/user/pay', (params) => router.listPage({ table: payments, params }));
  router.get('/admin/user/service/withdraw', (params) =>
    router.listPage({
      table: withdrawals,
      params: { field: 'withdraw_date', ...params },
      renderRow: (row) => ({ ...row, name: tariffs.getRow(row.service_id)?.name ?? null }),
    }),
  );
  router.get('/admin/user/bonus', (params) => router.listPage({ table: bonuses, params }));
  router.put('/admin/user/bonus', (params) => addBonus(router, params));
  router.put('/admin/user/payment', (params) => addPayment(router, params), {
    required: ['user_id', 'money'],
    droppedOnV3: ['uniq_key'],
  });
}

function addPayment(router: ShmRouter, params: JsonObject): RouteResult {
  const { payments, billing, isV3 } = router.shm;
  const comment = parseComment(params.comment, isV3);
  const client = router.requireClient(params);
  const key = params.uniq_key == null ? null : toText(params.uniq_key);
  const duplicate = payments
    .findRows('user_id', client.user_id)
    .find(
      ({ uniq_key }) => key !== null && uniq_key !== null && toCollationKey(uniq_key) === toCollationKey(key),
    );
  if (duplicate && key) return toRowsResult(duplicate);
  if (duplicate || !STORABLE_AMOUNT.test(toText(params.money)))
    throw createApiError(400, "Can't make a payment");

  const money = roundMoney(toText(params.money));
  return toRowsResult(
    billing.addPayment(client, {
      money,
      comment,
      uniq_key: key,
      pay_system_id: toText(params.pay_system_id) || null,
    }),
  );
}

function addBonus(router: ShmRouter, params: JsonObject): RouteResult {
  const client = router.requireClientOrAdmin(params, createInternalError());
  const amount = STORABLE_AMOUNT.test(toText(params.bonus)) ? roundMoney(toText(params.bonus)) : 0;
  if (amount === 0) throw createInternalError();
  const { comment = null } = params;
  if (comment === null || isJsonObject(comment))
    return toRowsResult(router.shm.billing.addBonus(client, amount, comment));
  // The history insert fails, but the bonus stays credited.
  router.shm.clients.updateRow(client, { bonus: addMoney(client.bonus, amount) });
  throw createInternalError();
}

function parseComment(comment: unknown, isV3: boolean): JsonObject | null {
  if (comment == null) return null;
  if (isJsonObject(comment)) return comment;
  if (isV3) throw createApiError(400, "Field 'comment' must be an object");
  return { comment };
}
