import { AccountBillingDirectory } from '../../../src/remna/domain/access/account-billing.js';
import { PanelUserRepository } from '../../../src/remna/api/panel-user.repository.js';
import { type Sandbox, startSandbox } from '../../../src/sandbox/sandbox.js';
import { CallScope } from '../../../src/upstream/call-scope.js';
import { Scenario } from '../../support/scenario/scenario.js';
import { renameAccountsByClient } from '../../support/client-naming.js';
import { registerCleanup, connectHq, type Hq } from '../../support/hq.js';

let sandbox: Sandbox;
beforeEach(async () => {
  sandbox = registerCleanup(await startSandbox({ clients: 200 }));
});

function findBilling(hq: Hq, ids?: unknown[]) {
  return CallScope.runInScope({ timeoutMs: 120_000 }, async () => {
    const accounts = await hq.app.get(PanelUserRepository).listUsers();
    return hq.app
      .get(AccountBillingDirectory)
      .findBilling(accounts.filter(({ id }) => ids?.includes(id) ?? true));
  });
}

test('classifies each account by its service', async () => {
  const scenario = new Scenario(sandbox.env as any);
  const stopped = await scenario.createHealthyCustomer();
  await scenario.stopService(stopped.service);
  const billing = await findBilling(await connectHq(sandbox.env));
  const expected = {
    healthy: 'paid',
    blockedClient: 'paid',
    freeRider: 'paid', // Stopped by hand, with paid time left.
    removedButActive: 'unpaid',
    unlistedService: undefined,
    handMadePanelUser: undefined,
  };
  for (const [name, payment] of Object.entries(expected))
    expect([name, billing.get(sandbox.cases[name].panelUserId)?.payment]).toEqual([name, payment]);
  const lapsed = sandbox.shm.services
    .listRows()
    .find(({ status, auto_bill }) => status === 'BLOCK' && auto_bill)!;
  const lapsedAccount = sandbox.panel.users.findByUsername(`HQVPN_${lapsed.user_service_id}`)!;
  expect(billing.get(lapsedAccount.id)?.payment).toBe('unpaid');
  expect(billing.get(stopped.panelUser.id)).toEqual({
    payment: 'paid',
    owners: [
      { system: 'shm', type: 'client', id: stopped.client.userId, name: stopped.client.login },
      { system: 'shm', type: 'service', id: stopped.service.userServiceId, name: expect.any(String) },
    ],
    paidUntil: stopped.panelUser.expireAt,
    pricePerDay: expect.closeTo(stopped.tariff.cost / 30, 5),
    isEnforcedByBilling: false,
    isExpiryRenewed: true,
  });
});

test('reads paid accounts in a number of requests that does not depend on their count', async () => {
  const hq = await connectHq(sandbox.env);
  const paidIds = [...(await findBilling(hq))]
    .filter(([, { payment }]) => payment === 'paid')
    .map(([id]) => id);
  const requestCount = hq.shm.requests.length;
  await findBilling(hq, paidIds);
  expect(paidIds.length).toBeGreaterThan(100);
  expect(hq.shm.requests.length - requestCount).toBeLessThanOrEqual(5);
});

test('a conflicting stored link makes an unpaid status unknown, and keeps the price', async () => {
  const { userId, userServiceId, panelUserId } = sandbox.cases.removedButActive;
  sandbox.shm.storage.saveEntry(userId!, `vpn_mrzb_${userServiceId}`, { response: { username: 'other' } });
  expect((await findBilling(await connectHq(sandbox.env), [panelUserId])).get(panelUserId!)).toMatchObject({
    payment: 'unknown',
    pricePerDay: expect.any(Number),
  });
});

test.each([
  { hasStoredLinks: true, hasDates: true, description: 'client_id' },
  { hasStoredLinks: false, hasDates: true, description: 'service_id' },
  { hasStoredLinks: false, hasDates: false, description: 'none' },
] as const)("never gives another client's billing to an account named by client: %j", async (options) => {
  const pairs = renameAccountsByClient(sandbox, options);
  const billing = await findBilling(await connectHq(sandbox.env));
  const misattributed = pairs.filter(
    ({ account, service }) =>
      billing.has(account.id) && billing.get(account.id)!.owners[0].id !== service.user_id,
  );
  expect([pairs.length > 100, misattributed]).toEqual([true, []]);
});
