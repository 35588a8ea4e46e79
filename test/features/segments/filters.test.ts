import { pick, range, uniq } from 'es-toolkit';
import { describeWithCluster } from '../../store/cluster.js';
import { renameAccountsByClient } from '../../support/client-naming.js';
import { FAULTS } from '../../support/faults.js';
import { connectHq, type Hq, openHq } from '../../support/hq.js';
import { exportRows, listSegmentMembers } from '../../support/segments.js';
import { useSandbox } from '../../support/systems.js';

const sandbox = useSandbox({ clients: 120 });
let hq: Hq;
beforeAll(async () => void (hq = await openHq(sandbox.env)));
afterAll(() => hq.close());

const sortIds = (ids: any[]) => ids.toSorted((a, b) => a - b);
const listIds = async (key: string, filter: object, args?: object) =>
  sortIds((await listSegmentMembers(hq, filter, args)).map((member) => member[key]));
const createSegmentId = async (filter: object) =>
  (await hq.callTool('segment_create', { filter })).segment_id;

test('the read model resolves every client to the same members as the live lookup', async () => {
  const shm_user_ids = sandbox.shm.clients.listRows().map(({ user_id }) => user_id);
  const members = await listSegmentMembers(hq, { balance_min: -1e9 });
  expect(members).toEqual(await listSegmentMembers(hq, { shm_user_ids }));
  expect(uniq(members.map(({ shm_user_id }) => shm_user_id))).toEqual(sortIds(shm_user_ids));
});

test('removed services and ownerless accounts are members only when a key selects them', async () => {
  const { removedButActive: removed, handMadePanelUser: handMade } = sandbox.cases;
  for (const { panelUserId } of [removed, handMade]) sandbox.panel.updateUser(panelUserId!, { tag: 'VIP' });
  const expected = [
    { shm_user_id: null, user_service_id: null, remna_user_id: handMade.panelUserId },
    {
      shm_user_id: removed.userId,
      user_service_id: removed.userServiceId,
      remna_user_id: removed.panelUserId,
    },
  ];
  expect(await listSegmentMembers(hq, { tag: 'vip' }, { fresh: true })).toEqual(expected);
  expect(await listSegmentMembers(hq, { in_segment: await createSegmentId({ tag: 'VIP' }) })).toEqual(
    expected,
  );
  expect(await listIds('user_service_id', { shm_user_ids: [removed.userId], balance_min: -1e9 })).toEqual([
    null,
  ]);
});

test('not_in_segment leaves out a client whole, and in_segment keeps single services', async () => {
  const { twoServices, healthy } = sandbox.cases;
  const segmentId = await createSegmentId({ user_service_ids: [twoServices.userServiceId] });
  const shm_user_ids = [twoServices.userId, healthy.userId, 2 ** 40];
  expect(await listIds('user_service_id', { shm_user_ids, in_segment: segmentId })).toEqual([
    twoServices.userServiceId,
  ]);
  expect(
    await hq.callTool('segment_create', { filter: { shm_user_ids, not_in_segment: segmentId } }),
  ).toMatchObject({
    sample: [{ shm_user_id: healthy.userId }],
    unknown_ids: { shm_user_ids: { count: 1, sample: [2 ** 40] } },
  });
});

test('a bucket selects its findings, and only from a scan that reported it', async () => {
  const filter = { audit_bucket: 'ACTIVEbutunpaid' };
  const broken = await connectHq(sandbox.env);
  expect(await broken.expectToolError('segment_create', { filter })).toContain('call sync_audit first');
  broken.remna.interceptSource('GET /api/users/stream', FAULTS['HTML with 200']);
  const { scan_id } = await broken.callTool('sync_audit');
  expect(await broken.expectToolError('segment_create', { filter: { ...filter, scan_id } })).toContain(
    'was withheld',
  );

  const { findings } = await hq.callTool('sync_audit');
  for (const [audit_bucket, key, field] of [
    ['activeButUnpaid', 'remna_user_id', 'id'],
    ['orphanPanelUser', 'remna_user_id', 'id'],
    ['missingPanelUser', 'user_service_id', 'user_service_id'],
    ['duplicatePanelUser', 'user_service_id', 'user_service_id'],
  ]) {
    expect(findings[audit_bucket]).not.toEqual([]);
    expect(await listIds(key, { audit_bucket })).toEqual(
      sortIds(findings[audit_bucket].map((row) => row[field])),
    );
  }
});

test('an abuse finding selects the suspects of that check', async () => {
  const { suspects } = await hq.callTool('abuse_report', { limit: 100 });
  for (const abuse_finding of ['repeated_trial', 'shared_device', 'device_outlier', 'torrent_reports']) {
    const expected = suspects.data.filter(({ evidence }) =>
      evidence.some(({ kind }) => kind === abuse_finding),
    );
    expect(expected).not.toEqual([]);
    expect(uniq(await listIds('shm_user_id', { abuse_finding }))).toEqual(
      sortIds(expected.map(({ shm_user_id }) => shm_user_id)),
    );
  }
});

test('used_node selects every account on the UTC days of the period, and states its precision', async () => {
  const { panel } = sandbox;
  const [node, otherNode] = panel.fleet.nodes;
  const [earlier, elsewhere, ...expected] = range(1102).map(
    (index) => panel.addUser({ username: `guest-${index}-x`, expireAt: Date.now() + 86_400_000 }).id,
  );
  panel.usage.addUsage(earlier, node.uuid, Date.UTC(2020, 2, 1, 23), 5);
  panel.usage.addUsage(elsewhere, otherNode.uuid, Date.UTC(2020, 2, 2, 12), 5);
  for (const id of expected) panel.usage.addUsage(id, node.uuid, Date.UTC(2020, 2, 2, 1), 5);

  const filter = {
    used_node: node.name.toLowerCase(),
    used_from: '2020-03-03T01:00+03:00',
    used_to: '2020-03-03T05:00+03:00',
  };
  expect(await listIds('remna_user_id', filter, { fresh: true })).toEqual(expected);
  expect((await hq.callTool('segment_create', { filter })).node_usage).toMatchObject({
    first_utc_day: '2020-03-02',
    last_utc_day: '2020-03-03',
    extra_hours: 44,
    days_without_traffic: ['2020-03-03'],
  });
  expect(
    await listIds('remna_user_id', { ...filter, used_from: '01.03.2020', used_to: '01.03.2020' }),
  ).toEqual([earlier]);
  for (const id of [earlier, elsewhere, ...expected]) panel.deleteUser(id);
});

test.each([
  ['disableUserUsageRecords', 'does not record'],
  ['cleanUsageHistory', 'outside the 14 days'],
])('used_node is refused when the panel has %s', async (flag, message) => {
  const { featureFlags, fleet } = sandbox.panel;
  const filter = { used_node: fleet.nodes[0].uuid, used_from: '2020-03-01', used_to: '2020-03-02' };
  featureFlags[flag] = true;
  const error = await (
    await connectHq(sandbox.env)
  )
    .expectToolError('segment_create', { filter })
    .finally(() => (featureFlags[flag] = false));
  expect(error).toContain(message);
});

test('fresh sees a change that the read model has not loaded', async () => {
  const filter = { balance_min: 777_777 };
  const before = await hq.callTool('segment_create', { filter });
  sandbox.shm.clients.updateRow(sandbox.shm.clients.requireRow(sandbox.cases.noServices.userId), {
    balance: 777_777,
  });
  expect(await hq.callTool('segment_create', { filter })).toMatchObject({ count: 0, as_of: before.as_of });
  expect(await listIds('shm_user_id', filter, { fresh: true })).toEqual([sandbox.cases.noServices.userId]);
});

test.each([
  [{ service_status: ['actve'] }, 'each one of INIT'],
  [{ service_status: [] }, 'filter.service_status must be'],
  [{ tag: '  ' }, 'filter.tag must be'],
  [{ never_connected: false }, 'must be true'],
  [{ tariff: 'Platinum' }, 'filter.tariff="Platinum" was not found'],
  [{ squad: 'nobody' }, 'filter.squad="nobody" was not found'],
  [{ tag: 'VIPP' }, 'filter.tag="VIPP" was not found'],
  [
    { used_node: 'XX-9', used_from: '2020-01-01', used_to: '2020-01-01' },
    'filter.used_node="XX-9" was not found',
  ],
  [{ used_from: '2020-01-01' }, 'requires filter.used_node'],
  [{ balance_min: 5, balance_max: 1 }, 'balance_min=5 exceeds'],
  [{ lapsed_from: '2020-02-01', lapsed_to: '2020-01-01' }, 'filter.lapsed_from=2020-02-01 is after'],
  [{ not_in_segment: '00000000-0000-4000-8000-000000000000' }, 'was not found'],
])('the filter %j is refused', async (filter, message) => {
  expect(await hq.expectToolError('segment_create', { filter })).toContain(message);
});

test.each([
  ['shm', 'GET /admin/user/service', 'short page', { service_status: ['ACTIVE'] }],
  ['remna', 'GET /api/users/stream', 'HTML with 200', { service_status: ['ACTIVE'] }],
  ['remna', 'GET /api/users', 'HTML with 200', { shm_user_ids: range(1, 30) }],
  ['remna', 'GET /api/hwid/devices', 'HTML with 200', { abuse_finding: 'shared_device' }],
])('no segment is saved when %s answers %s with a fault', async (system, source, fault, filter) => {
  const broken = await connectHq(sandbox.env);
  broken[system].interceptSource(source, FAULTS[fault]);
  await broken.expectToolError('segment_create', { filter });
  expect((await broken.callTool('segment_read')).segments.items).toBe(0);
});

test('without the panel, members have no account and its keys are refused', async () => {
  const shmOnly = await connectHq(pick(sandbox.env, ['SHM_BASE_URL', 'SHM_ADMIN_AUTH']));
  const { userId, userServiceId } = sandbox.cases.healthy;
  expect(await listSegmentMembers(shmOnly, { shm_user_ids: [userId], service_status: ['ACTIVE'] })).toEqual([
    { shm_user_id: userId, user_service_id: userServiceId, remna_user_id: null },
  ]);
  expect(await shmOnly.expectToolError('segment_create', { filter: { tag: 'VIP' } })).toContain(
    'requires the panel',
  );
});

describe('accounts that are named by client', () => {
  const shared = useSandbox({ clients: 60 });
  const ownersByAccountId = new Map<number, number>();
  beforeAll(() => {
    const pairs = renameAccountsByClient(shared, {
      hasStoredLinks: false,
      hasDates: false,
      description: 'none',
    });
    for (const { account, service } of pairs) ownersByAccountId.set(account.id, service.user_id);
  });

  async function listAccountMembers(server: Hq) {
    const filter = { remna_user_ids: [...ownersByAccountId.keys()] };
    const members = await listSegmentMembers(server, filter);
    const { segment_id } = await server.callTool('segment_create', { filter });
    expect(await listSegmentMembers(server, { ...filter, in_segment: segment_id })).toEqual(members);
    return members;
  }

  test('are not attributed to the service with the same number', async () => {
    const members = await listAccountMembers(await connectHq(shared.env));
    const linked = members.filter(({ shm_user_id }) => shm_user_id !== null);
    expect(linked.length).toBeLessThan(members.length);
    expect(
      linked.filter(({ shm_user_id, remna_user_id }) => shm_user_id !== ownersByAccountId.get(remna_user_id)),
    ).toEqual([]);
  });

  test("are shared by the client's services, which stay separate members", async () => {
    const server = await connectHq({ ...shared.env, HQ_MCP_PANEL_NAMING: 'us_:client' });
    const own = (await listAccountMembers(server)).filter(
      ({ shm_user_id }) => shm_user_id === shared.cases.twoServices.userId,
    );
    expect(own.map(({ remna_user_id }) => ownersByAccountId.get(remna_user_id))).toEqual([
      own[0].shm_user_id,
      own[0].shm_user_id,
    ]);
    const { segment_id } = await server.callTool('segment_create', {
      filter: { user_service_ids: [own[0].user_service_id] },
    });
    expect(await listSegmentMembers(server, { in_segment: segment_id })).toEqual([own[0]]);
  });
});

describeWithCluster('segments in PostgreSQL', (cluster) => {
  test('have the same members and exports as in SQLite', async () => {
    const [sqlite, postgres] = [
      await connectHq(sandbox.env),
      await connectHq({ ...sandbox.env, ...(await cluster.createDatabase()) }),
    ];
    for (const filter of [
      { service_status: ['ACTIVE', 'REMOVED'], balance_max: 1e11, registered_from: '2000-01-01' },
      { expiring_within_days: 300, squad: sandbox.panel.squads.main.name },
      { lapsed_from: '2000-01-01' },
      { trial_without_payment: true },
      { never_connected: true, remna_user_ids: [...range(1, 200), 2 ** 40] },
    ]) {
      const expected = await listSegmentMembers(sqlite, filter);
      expect([filter, expected.length > 0]).toEqual([filter, true]);
      expect(await listSegmentMembers(postgres, filter)).toEqual(expected);
    }
    for (const args of [{ dataset: 'charges', from: '2000-01-01' }, { dataset: 'services' }])
      expect(await exportRows(postgres, args)).toEqual(await exportRows(sqlite, args));
  });
});
