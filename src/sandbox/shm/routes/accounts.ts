import { addAccount } from '../db/accounts.js';
import type { AccountRow } from '../db/rows.js';
import { createInsertError, createApiError, createNotFoundError, toRowsResult } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { type JsonObject, toText } from '../json.js';

export function registerAccountRoutes(router: ShmRouter): void {
  const { accounts, clients, isV3 } = router.shm;
  if (!isV3) return;

  const renderAccount = ({ login, type, user_id, settings }: AccountRow): JsonObject => ({
    login,
    type,
    user_id,
    settings,
    primary: Number(clients.getRow(user_id)?.login === login),
  });

  router.get('/admin/user/accounts', (params) =>
    router.listPage({ table: accounts, params, visibleKey: 'login', renderRow: renderAccount }),
  );

  router.put(
    '/admin/user/accounts',
    (params) => {
      const { user_id } = router.requireClient(params);
      const account = addAccount(router.shm, user_id, params);
      if (!account) throw createInsertError();
      // The row is already stored; SHM only fails to read it back.
      if (account.type === 'telegram') throw createApiError(409, "Can't create a service");
      return toRowsResult(renderAccount(account));
    },
    { required: ['user_id', 'login'] },
  );

  router.delete(
    '/admin/user/accounts',
    (params) => {
      const client = router.requireClient(params);
      const namesakes = accounts.findRows('login', toText(params.login));
      // The lookup before the deletion ignores `type`, and finds no Telegram account.
      if (!namesakes.some(({ type }) => type === 'login' || type === 'email')) throw createNotFoundError();
      for (const account of namesakes.filter(({ type }) => type === params.type)) accounts.removeRow(account);
      clients.updateRow(client, { login: '' });
      return toRowsResult({ success: 1 });
    },
    { required: ['user_id', 'login', 'type'] },
  );
}
