import { startSandbox } from '../../src/sandbox/sandbox.js';
import { buildClientRow, buildTariffRow } from '../../src/sandbox/shm/db/defaults.js';
import { toShmTime } from '../../src/sandbox/shm/time.js';
import { DAY_MS } from '../../src/sandbox/units.js';
import { registerCleanup, connectHq } from './hq.js';

/** Writes rows into a sandbox. The generated business begins long after 2020. */
export async function openBillingSandbox(options = {}) {
  const { shm, env } = registerCleanup(await startSandbox({ clients: 0, ...options }));
  const addTariff = (cost: number, terms = {}) =>
    shm.tariffs.insertRow({ ...buildTariffRow(`Tariff ${cost}`, cost), ...terms }).service_id;
  const [month, trial] = [addTariff(300), addTariff(0)];
  const addClient = (fields = {}) =>
    shm.clients.insertRow({ ...buildClientRow(`books${shm.clients.listRows().length}`), ...fields }).user_id;
  const addPayment = (user_id: number, money: number, date: string, fields = {}) =>
    shm.payments.insertRow({
      user_id,
      money,
      date,
      pay_system_id: 'yookassa',
      comment: null,
      uniq_key: null,
      ...fields,
    }).id;
  const addWithdrawal = (user_id: number, from: string | null, to: string | null, fields = {}) =>
    shm.withdrawals.insertRow({
      user_id,
      user_service_id: 9000 + user_id,
      service_id: month,
      create_date: '2020-01-01 00:00:00',
      withdraw_date: from && `${from} 12:00:00`,
      end_date: to && `${to} 11:59:59`,
      cost: 300,
      total: 300,
      bonus: 0,
      discount: 0,
      months: 1,
      qnt: 1,
      ...fields,
    }).withdraw_id;
  const addExpiringService = (user_id: number, fields = {}, lastCharge = {}) => {
    const service = shm.services.insertRow({
      user_id,
      service_id: month,
      auto_bill: 1,
      withdraw_id: null,
      next: 0,
      parent: null,
      settings: null,
      created: '2020-01-01 00:00:00',
      expire: toShmTime(Date.now() + DAY_MS / 2),
      status: 'ACTIVE',
      status_before: 'INIT',
      ...fields,
    });
    const { user_service_id } = service;
    service.withdraw_id = addWithdrawal(user_id, '2020-01-01', '2020-02-01', {
      user_service_id,
      ...lastCharge,
    });
    return user_service_id;
  };
  const free = { service_id: trial, cost: 0, total: 0 };
  return {
    env,
    shm,
    hq: await connectHq(env),
    addTariff,
    month,
    addClient,
    addPayment,
    addWithdrawal,
    addExpiringService,
    free,
  };
}
