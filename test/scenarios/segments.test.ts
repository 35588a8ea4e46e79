import { mapAsync, uniq } from 'es-toolkit';
import { connectAdmin } from '../sql/databases.js';
import { type Hq, openHq } from '../support/hq.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { exportRows, listSegmentMembers } from '../support/segments.js';
import { isLive, useSystems } from '../support/systems.js';

const systems = useSystems({ clients: 0 });
const TAG = generateUniqueName().replaceAll(/\W/g, '').toUpperCase().slice(-16);
const TARIFF_NAME = `=Тариф, "${generateUniqueName()}"`;
const PAY_SYSTEM = generateUniqueName();

let hq: Hq;
let clientIds: Record<string, number>;
let tariffId: number;
let squad: any;
let accounts: any[];

beforeAll(async () => {
  const { scenario, env } = systems;
  const setup = new BillingSetup(scenario);
  const { configProfiles } = await scenario.requestPanelData('GET', 'config-profiles');
  const inbounds = [configProfiles[0].inbounds[0].uuid];
  squad = await scenario.requestPanelData('POST', 'internal-squads', {
    name: generateUniqueName(),
    inbounds,
  });
  tariffId = await setup.createTariff(300, { name: TARIFF_NAME });

  const paying = await setup.orderService(await setup.createClient({ balance: 812.34 }), tariffId);
  const unpaid = await setup.orderService(await setup.createClient({ balance: -5.1 }), tariffId);
  const trial = await setup.orderService(
    await setup.createClient(),
    await setup.createTariff(0, { period: 0.03 }),
  );
  const [lapsed, returned] = [await setup.createOverdueService(300), await setup.createOverdueService(300)];
  for (const keys of [lapsed, returned]) {
    await setup.editClient(keys.user_id, { balance: 0 });
    await setup.postServiceAction(keys, '/stop');
    await scenario.waitForService(keys.user_service_id, 'BLOCK');
  }
  await setup.editClient(returned.user_id, { balance: 100 });
  await setup.orderService(returned.user_id, await setup.createTariff(100));
  const idle = await setup.createClient();
  for (const money of [123.45, -23.4])
    await scenario.requestShmRow('PUT', '/admin/user/payment', {
      body: { user_id: idle, money, pay_system_id: PAY_SYSTEM },
    });

  const createAccount = async ({ user_service_id }, fields) =>
    scenario.createPanelUser(await scenario.waitForService(user_service_id, 'ACTIVE'), fields);
  accounts = [
    await createAccount(paying, { tag: TAG }),
    await createAccount(trial, { activeInternalSquads: [squad.uuid] }),
  ];
  clientIds = {
    paying: paying.user_id,
    unpaid: unpaid.user_id,
    trial: trial.user_id,
    lapsed: lapsed.user_id,
    returned: returned.user_id,
    idle,
  };
  hq = await openHq(env);
}, 120_000);

afterAll(async () => {
  await hq.close();
  if (isLive) await systems.scenario.requestPanel('DELETE', `internal-squads/${squad.uuid}`);
});

async function listOwnClientNames(filter: object) {
  const members = await listSegmentMembers(hq, filter);
  return Object.keys(clientIds).filter((name) =>
    members.some(({ shm_user_id }) => shm_user_id === clientIds[name]),
  );
}

const getRelativeTime = (days: number) => new Date(Date.now() + days * 86_400_000).toISOString();
const sortIds = (ids: unknown[]) => uniq(ids.map(Number)).toSorted((a, b) => a - b);

test.each<[string, () => object, string[]]>([
  ['status', () => ({ service_status: ['not paid', 'Block'] }), ['unpaid', 'lapsed', 'returned']],
  ['tariff name', () => ({ tariff: ` ${TARIFF_NAME.toUpperCase()} ` }), ['paying', 'unpaid']],
  ['tariff id and status', () => ({ tariff: tariffId, service_status: ['ACTIVE'] }), ['paying']],
  ['expiry', () => ({ expiring_within_days: 4 }), ['trial']],
  ['lapse', () => ({ lapsed_from: getRelativeTime(-1) }), ['lapsed']],
  ['earlier lapse', () => ({ lapsed_to: getRelativeTime(-1) }), []],
  ['trial', () => ({ trial_without_payment: true }), ['trial']],
  ['debt', () => ({ balance_max: -5.1 }), ['unpaid']],
  ['balance range', () => ({ balance_min: 100.05, balance_max: 512.34 }), ['paying', 'idle']],
  ['registration', () => ({ registered_from: getRelativeTime(-1), balance_min: 1 }), ['paying', 'idle']],
  ['earlier registration', () => ({ registered_to: getRelativeTime(-1) }), []],
  ['squad', () => ({ squad: squad.name.toUpperCase() }), ['trial']],
  ['tag', () => ({ tag: TAG.toLowerCase() }), ['paying']],
  ['connection', () => ({ never_connected: true }), ['paying', 'trial']],
])('a filter by %s selects the expected clients', async (_, getFilter, expected) => {
  expect(await listOwnClientNames(getFilter())).toEqual(expected);
});

test('exports hold the payments, charges and services that were created', async () => {
  const from = getRelativeTime(-1);
  const [payments, charges, services] = await mapAsync(
    ['payments', 'charges', 'services'],
    (dataset) => exportRows(hq, { dataset, from }),
    { concurrency: 1 },
  );
  expect(payments.filter(({ pay_system }) => pay_system === PAY_SYSTEM)).toMatchObject([
    { shm_user_id: String(clientIds.idle), amount: '123.45', kind: 'payment' },
    { amount: '-23.4', kind: 'refund' },
  ]);
  const escapedName = `'${TARIFF_NAME}`;
  expect(charges.filter(({ tariff }) => tariff === escapedName)).toMatchObject([
    { shm_user_id: String(clientIds.paying), paid_cash: '300', paid_bonus: '0' },
  ]);
  expect(services.filter(({ tariff }) => tariff === escapedName)).toMatchObject([
    { status: 'ACTIVE' },
    { status: 'NOT PAID', expires_at: '' },
  ]);
});

const { HQ_LIVE_MYSQL_URL, HQ_LIVE_POSTGRES_URL } = process.env;

// The sandbox has no database; test/features/segments covers node usage there.
(isLive && HQ_LIVE_MYSQL_URL && HQ_LIVE_POSTGRES_URL ? describe : describe.skip)(
  'compared with SQL on the whole installation',
  () => {
    const queryShm = async (sql: string) => (await connectAdmin('mysql', HQ_LIVE_MYSQL_URL!))(sql);
    const queryPanel = async (sql: string) => (await connectAdmin('postgres', HQ_LIVE_POSTGRES_URL!))(sql);

    async function expectSameIds(filter: object, key: string, rows: any[]) {
      const members = await listSegmentMembers(hq, filter, { fresh: true });
      expect(rows).not.toEqual([]);
      expect(sortIds(members.map((member) => member[key]))).toEqual(sortIds(rows.map(({ id }) => id)));
    }

    test('filters on SHM', async () => {
      await expectSameIds(
        { service_status: ['BLOCK', 'REMOVED'] },
        'user_service_id',
        await queryShm(
          `SELECT user_service_id AS id FROM user_services WHERE status IN ('BLOCK', 'REMOVED')`,
        ),
      );
      await expectSameIds(
        { balance_min: 0.01 },
        'shm_user_id',
        await queryShm('SELECT user_id AS id FROM users WHERE balance > 0'),
      );
      await expectSameIds(
        { trial_without_payment: true },
        'shm_user_id',
        await queryShm(`
      SELECT user_id AS id FROM withdraw_history WHERE withdraw_date IS NOT NULL
        AND user_id NOT IN (SELECT user_id FROM withdraw_history WHERE withdraw_date IS NOT NULL AND cost > 0)
        AND user_id NOT IN (SELECT user_id FROM pays_history WHERE money > 0 AND pay_system_id <> 'manual')`),
      );
    });

    test('filters on the panel', async () => {
      await expectSameIds(
        { never_connected: true },
        'remna_user_id',
        await queryPanel(
          'SELECT id FROM user_traffic WHERE first_connected_at IS NULL AND online_at IS NULL AND lifetime_used_traffic_bytes = 0',
        ),
      );
    });

    test('the users of a node, beyond the 100 that the ranking routes return', async () => {
      const { scenario } = systems;
      const { configProfiles } = await scenario.requestPanelData('GET', 'config-profiles');
      const configProfile = {
        activeConfigProfileUuid: configProfiles[0].uuid,
        activeInbounds: [configProfiles[0].inbounds[0].uuid],
      };
      // Nothing listens on this loopback port.
      const node = await scenario.requestPanelData('POST', 'nodes', {
        name: generateUniqueName(),
        address: '127.77.0.1',
        port: 9,
        configProfile,
      });
      try {
        const rows = await queryPanel(`
        INSERT INTO nodes_user_usage_history (node_id, user_id, total_bytes, created_at)
        SELECT nodes.id, users.id, users.id, CASE users.id WHEN ${accounts[0].id} THEN DATE '2025-03-01' ELSE DATE '2025-03-02' END
        FROM nodes, users WHERE nodes.uuid = '${node.uuid}' RETURNING user_id AS id`);
        const filter = {
          used_node: node.name,
          used_from: '2025-03-02T03:00+03:00',
          used_to: '2025-03-02T04:00+03:00',
        };
        await expectSameIds(
          filter,
          'remna_user_id',
          rows.filter(({ id }) => Number(id) !== accounts[0].id),
        );
      } finally {
        await scenario.requestPanel('DELETE', `nodes/${node.uuid}`);
      }
    });

    test.each([
      ['payments', ['payment_id', 'paid_at', 'amount'], 'id, CAST(date AS CHAR), money FROM pays_history'],
      [
        'charges',
        ['withdraw_id', 'charged_at', 'paid_cash'],
        'withdraw_id, CAST(withdraw_date AS CHAR), total FROM withdraw_history WHERE withdraw_date IS NOT NULL',
      ],
      [
        'services',
        ['user_service_id', 'expires_at', 'tariff_id'],
        `user_service_id, COALESCE(CAST(expire AS CHAR), ''), service_id FROM user_services`,
      ],
    ])('the export of %s', async (dataset, columns, sql) => {
      const normalizeRow = ([id, time, value]: unknown[]) => [Number(id), time, Number(value)];
      const rows = await exportRows(hq, { dataset, fresh: true });
      const expected = await queryShm(`SELECT ${sql} ORDER BY 1`);
      expect(rows.map((row) => normalizeRow(columns.map((column) => row[column])))).toEqual(
        expected.map((row) => normalizeRow(Object.values(row))),
      );
    });
  },
);
