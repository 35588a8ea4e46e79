import type { ShmDatabase } from './database.js';
import { buildClientRow, buildTariffRow, buildTaskRow } from './defaults.js';

export const ADMIN = { userId: 1, login: 'admin', password: 'EXAMPLE-admin-password' } as const;

const PERIODIC_JOBS = [
  { method: 'job_prolongate', period: 600, title: 'Продление услуг' },
  { method: 'job_cleanup', period: 86_400, title: 'Очистка данных' },
  { method: 'job_make_forecasts', period: 86_400, title: 'Прогнозы оплат' },
];

const BUILT_IN_GROUPS = [
  { name: 'LOCAL', transport: 'local' },
  { name: 'Email', transport: 'mail' },
  { name: 'Linux', transport: 'ssh' },
  { name: 'Telegram', transport: 'telegram' },
];

/** Inserts the rows of a fresh SHM installation. */
export function installDefaults(db: ShmDatabase, release: string): void {
  const now = db.getCurrentTime();
  db.clients.insertRow({ ...buildClientRow(ADMIN.login, now), gid: 1, full_name: 'Admin' });
  db.tariffs.insertRow({ ...buildTariffRow('Тестовая услуга', 0), category: 'test', allow_to_order: 1 });
  for (const group of BUILT_IN_GROUPS)
    db.serverGroups.insertRow({ ...group, type: 'random', settings: null });
  db.events.insertRow({
    kind: 'UserService',
    title: 'User password reset',
    name: 'USER_PASSWORD_RESET',
    server_gid: 2,
    settings: { category: '%', template_id: 'user_password_reset' },
  });
  for (const { method, period, title } of PERIODIC_JOBS) {
    db.spool.insertRow({
      ...buildTaskRow(ADMIN.userId, { kind: 'Jobs', method, period: String(period), title }, null, now),
      prio: 0,
      status: 'DELAYED',
      delayed: period,
      executed: now,
      response: { msg: 'successful' },
    });
  }
  db.config.set('_shm', { cloud: {}, version: release });
  db.config.set('billing', { currency: 'RUB', partner: { income_percent: 0 }, type: 'Simpler' });
  db.config.set('telegram', { token: '' });
  db.config.set('pay_systems', {
    manual: { name: 'Платеж', show_for_client: false },
    yoomoney: {
      account: '000000000000000',
      name: 'ЮMoney',
      show_for_client: true,
      template_id: 'yoomoney_template',
    },
  });
}
