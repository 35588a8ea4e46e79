import { pickBy } from 'es-toolkit';
import { computeForecast } from '../billing/forecast.js';
import type { ClientRow } from '../db/rows.js';
import { createInternalError, toRowsResult } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toNumber, toObject, toText, type JsonObject } from '../json.js';
import { isSet } from '../list/list.js';
import type { ShmState } from '../shm-state.js';

const FORECAST_DAYS = 3;

export function registerClientBillingRoutes(router: ShmRouter): void {
  const { shm } = router;

  router.get('/user/pay/forecast', (params) => {
    const options = { days: toNumber(params.days ?? FORECAST_DAYS), blocked: isSet(params.blocked) };
    return toRowsResult(
      computeForecast(shm, router.requireClientOrAdmin(params, createInternalError()), options),
    );
  });
  router.get('/user/pay/paysystems', (params) =>
    toRowsResult(...listPaymentForms(shm, router.requireClientOrAdmin(params, createInternalError()))),
  );
  // A saved method is left out unless its pay system allows recurring payments.
  router.get('/user/autopayment', (params) =>
    toRowsResult(
      pickBy(getSavedMethods(router.requireClientOrAdmin(params)), (_, id) =>
        supportsRecurring(shm, String(id)),
      ),
    ),
  );
}

function getSavedMethods({ settings }: ClientRow): JsonObject {
  return toObject(settings?.pay_systems) ?? {};
}

function supportsRecurring(shm: ShmState, id: string): boolean {
  return isSet(toObject(shm.config.get('pay_systems')?.[id])?.allow_recurring);
}

function listPaymentForms(shm: ShmState, client: ClientRow): JsonObject[] {
  const { total } = computeForecast(shm, client, { days: FORECAST_DAYS, blocked: true });
  const buildPaymentForm = (id: string, settings: unknown, saved: boolean): JsonObject => {
    const { name, paysystem = id, internal } = toObject(settings) ?? {};
    const recurring = saved && supportsRecurring(shm, id);
    const query = `action=${recurring ? 'payment' : 'create'}&user_id=${client.user_id}&ts=${Math.floor(shm.clock.now() / 1000)}&ps=${id}&amount=`;
    return {
      paysystem,
      name: name ?? paysystem,
      weight: saved ? 100 : 0,
      shm_url: `https://bill.example.com/shm/pay_systems/${toText(paysystem)}.cgi?${query}`,
      recurring: Number(recurring),
      internal: Number(isSet(internal)),
      allow_deletion: Number(saved),
      user_id: client.user_id,
      forecast: total,
      amount: total || '',
    };
  };
  return [
    ...Object.entries(getSavedMethods(client)).map(([id, settings]) => buildPaymentForm(id, settings, true)),
    ...Object.entries(shm.config.get('pay_systems') ?? {})
      .filter(([, settings]) => isSet(toObject(settings)?.show_for_client))
      .map(([id, settings]) => buildPaymentForm(id, settings, false)),
  ];
}
