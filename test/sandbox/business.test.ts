import { sumBy } from 'es-toolkit';
import { generateBusiness } from '../../src/sandbox/business/generate-business.js';
import { SandboxClock } from '../../src/sandbox/clock.js';
import { SEEDED_CASES } from '../../src/sandbox/seeded-cases.js';
import { PanelState } from '../../src/sandbox/remna/panel-state.js';
import { startSandbox, type Sandbox } from '../../src/sandbox/sandbox.js';
import { ShmState } from '../../src/sandbox/shm/shm-state.js';
import { parseShmTime } from '../../src/sandbox/shm/time.js';
import { Scenario } from '../support/scenario/scenario.js';

const now = new Date();

function generateFixture(clients: number, seed: number) {
  const clock = new SandboxClock(now);
  const shm = new ShmState({ clock });
  const panel = new PanelState({ clock });
  return { shm, panel, cases: generateBusiness(shm, panel, { clients, seed, now }) };
}

function serializeFixture({ shm, panel, cases }: ReturnType<typeof generateFixture>): string {
  const tables = [shm.services, shm.payments, shm.withdrawals, shm.history, shm.storage];
  return JSON.stringify([
    cases,
    shm.clients.listRows().slice(1),
    panel.users.listRows(),
    tables.map((table) => table.listRows()),
  ]);
}

describe('the generated business', () => {
  const { shm, panel, cases } = generateFixture(3000, 1);
  const seededCases = Object.values(cases);
  const caseClientIds = new Set(seededCases.map(({ userId }) => userId));
  const ordinaryServices = shm.services.listRows().filter(({ user_id }) => !caseClientIds.has(user_id));

  it('depends on the seed and on nothing else', () => {
    expect(serializeFixture(generateFixture(200, 7))).toBe(serializeFixture(generateFixture(200, 7)));
    expect(serializeFixture(generateFixture(200, 7))).not.toBe(serializeFixture(generateFixture(200, 8)));
  });

  it('has the requested clients and the admin, and every seeded case even with clients=0', () => {
    expect(shm.clients.listRows()).toHaveLength(3001);
    expect(Object.keys(generateFixture(0, 1).cases)).toEqual(SEEDED_CASES);
  });

  it('has balances that equal payments less paid withdrawals', () => {
    for (const { user_id, balance } of shm.clients.listRows()) {
      const paid = sumBy(shm.payments.findRows('user_id', user_id), (payment) => payment.money);
      const spent = sumBy(shm.withdrawals.findRows('user_id', user_id), (row) =>
        row.withdraw_date ? row.total : 0,
      );
      expect([user_id, balance]).toEqual([user_id, paid - spent]);
      expect(balance).toBeGreaterThanOrEqual(0);
    }
  });

  it('is consistent with the panel for every service outside the seeded cases', () => {
    const pairs = new Set<string>();
    for (const { user_service_id, user_id, status, parent, expire } of ordinaryServices) {
      const user = panel.users.findByUsername(`HQVPN_${user_service_id}`);
      const snapshot = shm.storage.findEntry(user_id, `vpn_mrzb_${user_service_id}`);
      const owner = shm.clients.requireRow(user_id).block ? 'blocked ' : '';
      const lead = user ? `+${(user.expireAt - parseShmTime(expire ?? '')) / 1000}` : '';
      const running = user && user.expireAt > now.getTime() ? 'running' : '';
      const parts = [owner + (parent ? 'child' : status), user?.status, lead, running, snapshot && 'stored'];
      pairs.add(parts.filter(Boolean).join(' '));
    }
    expect([...pairs].sort()).toEqual([
      'ACTIVE ACTIVE +1260 running stored',
      'BLOCK DISABLED +1260 stored',
      'BLOCK EXPIRED +1260 stored',
      'NOT PAID',
      'REMOVED',
      'blocked BLOCK DISABLED +1260 stored',
      'blocked BLOCK EXPIRED +1260 stored',
      'child',
    ]);
  });

  it('has no panel user without a service outside the seeded cases', () => {
    const unlinkedUsers = panel.users
      .listRows()
      .filter(({ username }) => !shm.services.getRow(Number(/\d+$/.exec(username))));
    expect(unlinkedUsers.map(({ id }) => id)).toEqual(
      [cases.orphanPanelUser, cases.handMadePanelUser, cases.unlistedService].map(
        ({ panelUserId }) => panelUserId,
      ),
    );
  });
});

describe("the business's tariffs", () => {
  let sandbox: Sandbox;
  let scenario: Scenario;

  beforeAll(async () => {
    sandbox = await startSandbox();
    scenario = new Scenario(sandbox.env);
  });
  afterAll(() => sandbox.close());

  it('create, disable, enable and delete the panel user', async () => {
    const client = await scenario.createClient();
    const month = { serviceId: 2, name: 'month', cost: 199, provisioning: 'none' } as const;
    const ordered = await scenario.orderService(client, month);
    const getPanelStatus = async () => (await scenario.findServicePanelUser(ordered))?.status;

    await scenario.addPayment(client, month.cost);
    const service = await scenario.waitForService(ordered, 'ACTIVE');
    expect(await getPanelStatus()).toBe('ACTIVE');
    await scenario.stopService(service);
    expect(await getPanelStatus()).toBe('DISABLED');
    const body = { user_id: service.userId, user_service_id: service.userServiceId };
    await scenario.requestShmRow('POST', '/admin/user/service/activate', { body });
    await scenario.waitForService(service, 'ACTIVE');
    expect(await getPanelStatus()).toBe('ACTIVE');
    await scenario.removeService(service);
    expect(await getPanelStatus()).toBeUndefined();
  });

  it('repair a fake success when CREATE is run again', async () => {
    const { userId, userServiceId = 0 } = sandbox.cases.fakeSuccess;
    const event = await scenario.requestShmRow('GET', '/admin/service/event', {
      query: { filter: { name: 'CREATE' } },
    });
    const body = { user_id: userId, event, settings: { user_service_id: userServiceId } };
    await scenario.requestShmRow('PUT', '/admin/spool', { body });

    const user = await scenario.waitUntil('the panel user', () =>
      scenario.findServicePanelUser(userServiceId),
    );
    const stored = await scenario.requestShm(
      'GET',
      `/admin/storage/manage/vpn_mrzb_${userServiceId}?user_id=${userId}`,
    );
    expect(stored.body.response.subscriptionUrl).toBe(user.subscriptionUrl);
  });

  it('do not run a seeded task until it is retried', async () => {
    const { userServiceId = 0 } = sandbox.cases.stuckTask;
    const { id } = await scenario.waitForTask(userServiceId, 'STUCK');
    await scenario.requestShmRow('POST', '/admin/spool/manual/retry', { body: { id } });
    await scenario.waitForService(userServiceId, 'ACTIVE');
    expect(await scenario.findServicePanelUser(userServiceId)).toBeDefined();
  });
});
