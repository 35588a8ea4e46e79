import type { Sandbox } from '../../src/sandbox/sandbox.js';

export interface ClientNamingOptions {
  hasStoredLinks: boolean;
  /** When false, account dates are unrelated to the service's dates. */
  hasDates: boolean;
  description: 'client_id' | 'service_id' | 'none';
}

const UNMANAGED_DATES = { createdAt: Date.UTC(2020, 0, 1), expireAt: Date.UTC(2099, 0, 1) };

/** Replaces every account with one named `us_<user_id>` for each client. Returns them with their services. */
export function renameAccountsByClient({ shm, panel }: Sandbox, options: ClientNamingOptions) {
  const oldAccounts = new Map(panel.users.listRows().map((user) => [user.username, user]));
  for (const { id } of oldAccounts.values()) panel.deleteUser(id);
  for (const row of shm.storage.listRows()) shm.storage.removeRow(row);

  const provisioned = shm.services
    .listRows()
    .filter(({ user_service_id }) => oldAccounts.has(`HQVPN_${user_service_id}`));
  return [...Map.groupBy(provisioned, ({ user_id }) => user_id)].map(([userId, services]) => {
    const service = services.find(({ status }) => status === 'ACTIVE') ?? services[0];
    const { createdAt, expireAt, activeInternalSquads } = oldAccounts.get(
      `HQVPN_${service.user_service_id}`,
    )!;
    const hint = { client_id: userId, service_id: service.user_service_id, none: null }[options.description];
    const account = panel.addUser({
      username: `us_${userId}`,
      description: hint === null ? null : `US_ID: ${hint}`,
      activeInternalSquads: [...activeInternalSquads],
      ...(options.hasDates ? { createdAt, expireAt } : UNMANAGED_DATES),
    });
    if (options.hasStoredLinks)
      shm.storage.saveEntry(userId, `vpn_mrzb_${service.user_service_id}`, {
        response: panel.renderUser(account),
      } as any);
    return { account, service };
  });
}
