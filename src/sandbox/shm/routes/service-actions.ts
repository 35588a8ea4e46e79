import { pick } from 'es-toolkit';
import type { ServiceRow } from '../db/rows.js';
import { parseWritableValues } from '../db/writable-values.js';
import {
  createInternalError,
  createNotFoundError,
  createApiError,
  toRowsResult,
  type RouteResult,
} from '../http/responses.js';
import type { Handler, ShmRouter } from '../http/shm-router.js';
import { toNumber, toObject, toText, type JsonObject } from '../json.js';
import { isSet } from '../list/list.js';
import type { ShmState } from '../shm-state.js';
import { renderService } from './services.js';

type Action = (shm: ShmState, service: ServiceRow, params: JsonObject) => RouteResult;

const required = ['user_id', 'user_service_id'];

export function registerServiceActionRoutes(router: ShmRouter): void {
  // `user_id` is required, but never compared with the service's owner.
  const createServiceHandler =
    (action: Action): Handler =>
    (params) => {
      const service = router.shm.services.getRow(toNumber(params.user_service_id));
      if (!service) throw createNotFoundError();
      return action(router.shm, service, params);
    };

  router.post('/admin/user/service', createServiceHandler(editService), { required });
  router.post('/admin/user/service/stop', createServiceHandler(stopService), {
    required,
    droppedOnV3: ['auto_bill'],
  });
  router.post('/admin/user/service/activate', createServiceHandler(activateService), { required });
  router.post('/admin/user/service/touch', createServiceHandler(processService), { required });
  router.post('/admin/user/service/change', createServiceHandler(changeTariff), {
    required: [...required, 'service_id'],
    droppedOnV3: ['finish_active'],
  });
  router.put('/admin/user/service/withdraw', createServiceHandler(queuePeriod), {
    required: [...required, 'service_id', 'cost'],
  });
  router.delete('/admin/user/service', createServiceHandler(removeService), {
    required,
    droppedOnV3: ['force'],
  });
  router.put('/admin/service/order', (params) => orderService(router, params), {
    required: ['user_id', 'service_id'],
    droppedOnV3: ['check_exists', 'settings', 'auto_bill'],
  });
}

const editService: Action = ({ services }, service, params) => {
  const changes = parseWritableValues<ServiceRow>(services, pick(params, ['next', 'auto_bill', 'settings']));
  return changes && Object.keys(changes).length > 0
    ? toRowsResult(services.updateRow(service, changes))
    : toRowsResult();
};

const stopService: Action = ({ services, billing }, service, params) => {
  if (service.status === 'ACTIVE' && params.auto_bill !== undefined) {
    services.updateRow(service, { auto_bill: toNumber(params.auto_bill) });
  }
  billing.stopService(service);
  return toRowsResult(service);
};

const activateService: Action = ({ billing }, service) => {
  if (!billing.activateService(service)) throw createApiError(400, 'Not enough money');
  return toRowsResult(service);
};

const processService: Action = ({ billing }, service) => {
  billing.processService(service);
  return toRowsResult(service);
};

const changeTariff: Action = ({ billing, tariffs }, service, params) => {
  const tariff = tariffs.getRow(toNumber(params.service_id));
  const changed = tariff && billing.changeTariff(service, tariff, isSet(params.finish_active ?? 1));
  return toRowsResult(changed ? 1 : null);
};

const queuePeriod: Action = ({ ledger, withdrawals }, { user_service_id }, params) => {
  const readNumber = (name: string, fallback = 0): number => parseOptionalNumber(params[name]) ?? fallback;
  const owner = { user_service_id, user_id: readNumber('user_id'), service_id: readNumber('service_id') };
  const terms = {
    cost: readNumber('cost'),
    discount: readNumber('discount'),
    months: readNumber('months', 1),
    qnt: readNumber('qnt', 1),
  };
  const period = ledger.queuePeriod(owner, terms, readNumber('total'));
  // A date marks the period as paid, and moves no money.
  const { withdraw_date } = params;
  return toRowsResult(
    typeof withdraw_date === 'string' ? withdrawals.updateRow(period, { withdraw_date }) : period,
  );
};

const removeService: Action = ({ billing }, service, params) => {
  const removable = ['BLOCK', 'NOT PAID', ...(isSet(params.force) ? ['ACTIVE'] : [])];
  if (!removable.includes(service.status))
    throw createApiError(400, `Can't delete service with status: ${service.status}`);
  billing.removeService(service);
  return toRowsResult(service);
};

function orderService(router: ShmRouter, params: JsonObject): RouteResult {
  const { shm } = router;
  const client = router.requireClient(params, createInternalError());
  const tariff = shm.tariffs.getRow(toNumber(params.service_id));
  if (!tariff) throw createApiError(400, `service not exists: ${toText(params.service_id)}`);

  const existingServices = isSet(params.check_exists) ? shm.services.findRows('user_id', client.user_id) : [];
  const service =
    existingServices.find(
      ({ service_id, status }) => service_id === tariff.service_id && status !== 'REMOVED',
    ) ??
    shm.billing.orderService(client, tariff, {
      cost: parseOptionalNumber(params.cost),
      months: parseOptionalNumber(params.months),
      autoBill: parseOptionalNumber(params.auto_bill),
      settings: toObject(params.settings),
    });
  return toRowsResult(renderService(shm, service));
}

function parseOptionalNumber(param: unknown): number | undefined {
  return param == null ? undefined : toNumber(param);
}
