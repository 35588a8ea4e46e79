import { setTimeout } from 'node:timers/promises';
import { detectExpiryOffset } from '../../../src/features/reconciliation/scan/expiry-offset.js';
import type { SeededCaseName } from '../../../src/sandbox/seeded-cases.js';
import { type Sandbox, startSandbox } from '../../../src/sandbox/sandbox.js';
import { rewriteJsonResponse } from '../../support/faults.js';
import { registerCleanup, getWarningCodes, connectHq } from '../../support/hq.js';
import { Scenario } from '../../support/scenario/scenario.js';
import { useSandbox } from '../../support/systems.js';

const EXPECTED_FINDINGS: Record<string, SeededCaseName[]> = {
  missingPanelUser: ['fakeSuccess', 'neverSucceeded', 'noSpoolTask', 'panelUserMissing'],
  statusMismatch: ['panelDisabled', 'panelExpired'],
  activeButUnpaid: ['freeRider', 'removedButActive'],
  blockedButActiveInPanel: ['blockedClient'],
  expiryDrift: ['panelExpired', 'expiryDrift'],
  duplicatePanelUser: ['duplicatePanelUser'],
  quotaExhausted: ['quotaExhausted'],
  unlistedService: ['unlistedService'],
  orphanPanelUser: ['orphanPanelUser'],
  unlinkable: ['handMadePanelUser'],
  staleStoredLink: ['staleStoredLink'],
  noSquad: ['noSquad'],
};

function expectSeededFindings(result: any, { cases }: Sandbox) {
  expect(result).toMatchObject({ suppressed: [], complete: { shm: true, panel: true } });
  for (const [bucket, names] of Object.entries(EXPECTED_FINDINGS)) {
    const actual = result.findings[bucket].map((row) => row.user_id ?? row.username);
    const expected = names.map((name) => cases[name].userId ?? cases[name].panelUsername);
    expect([bucket, result.counts[bucket], new Set(actual)]).toEqual([
      bucket,
      names.length,
      new Set(expected),
    ]);
  }
}

const sandbox = useSandbox({ clients: 3000 });

test('finds every seeded fault and nothing else, and reports the shared offset once', async () => {
  const hq = await connectHq(sandbox.env);
  const result = await hq.callTool('sync_audit');
  expectSeededFindings(result, sandbox);
  expect(result.expiryOffset).toMatchObject({ seconds: 1260, likely: 'grace_period' });
  expect(hq.shm.maxConcurrency).toBeLessThanOrEqual(2);

  const findRow = (bucket: string, name: SeededCaseName) =>
    result.findings[bucket].find(({ user_id }) => user_id === sandbox.cases[name].userId);
  const causes = [
    ['missingPanelUser', 'panelUserMissing', 'account_deleted'],
    ['missingPanelUser', 'neverSucceeded', 'never_provisioned'],
    ['statusMismatch', 'panelDisabled', 'disabled_in_panel'],
    ['statusMismatch', 'panelExpired', 'renewal_not_delivered'],
    ['activeButUnpaid', 'freeRider', 'block_not_delivered'],
    ['activeButUnpaid', 'removedButActive', 'removal_not_delivered'],
  ] as const;
  expect(causes.map(([bucket, name]) => [bucket, name, findRow(bucket, name).likely_cause])).toEqual(causes);
  const payment = sandbox.shm.payments.findRows('user_id', sandbox.cases.freeRider.userId).at(-1)!;
  expect(findRow('activeButUnpaid', 'freeRider').last_payment).toEqual({
    date: `${payment.date.replace(' ', 'T')}+03:00`,
    money: payment.money,
    pay_system_id: payment.pay_system_id,
  });
  expect(findRow('limitMismatch', 'deviceLimitReached')).toMatchObject({
    limits: { hwidDeviceLimit: 2 },
    usual_limits: { hwidDeviceLimit: 3 },
  });
});

test('a repeated audit of a large business reads the stored tables, unless it is fresh', async () => {
  const large = registerCleanup(await startSandbox({ clients: 5500 }));
  const hq = await connectHq(large.env);
  const first = await hq.callTool('sync_audit');
  const { healthy, panelDisabled } = large.cases;
  const scenario = new Scenario(large.env);
  await scenario.requestPanelData('POST', `users/${healthy.panelUserId}/actions/disable`);
  await scenario.requestPanelData('POST', `users/${panelDisabled.panelUserId}/actions/enable`);

  const repeated = await hq.callTool('sync_audit');
  expect([repeated.as_of, repeated.counts.statusMismatch]).toEqual([first.as_of, 1]);
  const fresh = await hq.callTool('sync_audit', { fresh: true });
  expect([fresh.as_of > first.as_of, fresh.counts.statusMismatch]).toEqual([true, 2]);
});

test('a revoked account whose stored link was renewed is not stale', async () => {
  const other = registerCleanup(await startSandbox({ clients: 0 }));
  const { userId, userServiceId, panelUserId } = other.cases.staleStoredLink;
  const scenario = new Scenario(other.env);
  const data = { response: await scenario.requestPanelData('GET', `users/${panelUserId}`) };
  const body = { user_id: userId, name: `vpn_mrzb_${userServiceId}`, data };
  await scenario.requestShmRows('POST', '/admin/storage/manage', { body });
  expect((await (await connectHq(other.env)).callTool('sync_audit')).counts.staleStoredLink).toBe(0);
});

test('a deleted and recreated account has a stale stored link', async () => {
  const other = registerCleanup(await startSandbox({ clients: 0 }));
  const { panel, cases } = other;
  const { id, username, expireAt, activeInternalSquads } = panel.requireUser(cases.healthy.panelUserId!);
  panel.deleteUser(id);
  const recreated = panel.addUser({ username, expireAt, activeInternalSquads });
  const { findings } = await (await connectHq(other.env)).callTool('sync_audit');
  expect(findings.staleStoredLink).toMatchObject([
    { id: recreated.id, likely_cause: 'recreated_without_relink' },
    { id: cases.staleStoredLink.panelUserId, likely_cause: 'revoked_without_relink' },
  ]);
});

test.each([{ maxPageSize: 70 }, { shmVersion: '3.0' as const }])('does the same with %j', async (options) => {
  const other = registerCleanup(await startSandbox({ clients: 400, ...options }));
  expectSeededFindings(await (await connectHq(other.env)).callTool('sync_audit'), other);
});

test.each([
  [{ ignore_tags: ['friend'] }, {}],
  [{ ignore_patterns: ['Friend_*'] }, {}],
  [{}, { HQ_MCP_IGNORE_PANEL_NAMES: 'friend_*' }],
])('ignores manually created users by %j %j', async (args, env) => {
  const result = await (await connectHq({ ...sandbox.env, ...env })).callTool('sync_audit', args);
  expect([result.counts.unlinkable, result.coverage.panelUsers.ignored]).toEqual([0, 1]);
});

test.each(['other_', 'us_'])(
  'withholds everything under the wrong prefix %s, and suggests the right one',
  async (prefix) => {
    const result = await (
      await connectHq({ ...sandbox.env, HQ_MCP_PANEL_PREFIXES: prefix })
    ).callTool('sync_audit');
    expect(result).toMatchObject({
      counts: {},
      warnings: [{ code: 'prefix_unverified', remedy: expect.stringContaining('=HQVPN_') }],
    });
    expect(result.suppressed).toHaveLength(13);
  },
);

test("takes the prefix from SHM's configuration, and links an older one that stored links prove", async () => {
  const hq = await connectHq(sandbox.env);
  hq.shm.interceptSource(
    'GET /admin/config/remnawave',
    rewriteJsonResponse(({ data }) => (data[0].name_prefix = 'HQVPN_')),
  );
  const result = await hq.callTool('sync_audit');
  expectSeededFindings(result, sandbox);
  expect(result.warnings).toContainEqual(
    expect.objectContaining({ code: 'other_prefix_in_use', remedy: expect.stringContaining('us_') }),
  );
});

test('an account that only a stored link names is not missing', async () => {
  const hq = await connectHq(sandbox.env);
  const { panelUserMissing, handMadePanelUser } = sandbox.cases;
  const body = JSON.stringify({ response: { username: handMadePanelUser.panelUsername } });
  hq.shm.interceptSource('GET /admin/storage/manage/:id', async ({ path }, pass) =>
    path.endsWith(`_${panelUserMissing.userServiceId}`) ? { status: 200, body } : pass(),
  );
  const result = await hq.callTool('sync_audit');
  expect([result.counts.missingPanelUser, getWarningCodes(result).includes('linked_by_storage')]).toEqual([
    3,
    true,
  ]);
});

test('drops a candidate that was repaired while the scan ran', async () => {
  const hq = await connectHq(sandbox.env);
  const { healthy, twoServices } = sandbox.cases;
  const makeRowStale = (user) => {
    if (user.id === healthy.panelUserId) user.status = 'DISABLED';
    if (user.id === twoServices.panelUserId) user.username = 'HQVPN_99999999';
  };
  hq.remna.interceptSource(
    'GET /api/users/stream',
    rewriteJsonResponse(({ response }) => response.users.forEach(makeRowStale)),
  );
  expectSeededFindings(await hq.callTool('sync_audit'), sandbox);
});

test('pages through every row of a bucket, although the output budget truncates the pages', async () => {
  const hq = await connectHq({ ...sandbox.env, MAX_OUTPUT_BYTES: '9000' });
  hq.remna.interceptor = rewriteJsonResponse(({ response }) =>
    response.users?.forEach((user) => user.id % 5 || (user.status = 'LIMITED')),
  );
  const { scan_id, counts } = await hq.callTool('sync_audit');
  const requestsOfScan = hq.listRequests().length;
  const seen = new Set();
  for (let offset = 0; offset !== null;) {
    const page = await hq.callTool('sync_audit', { scan_id, bucket: 'quotaExhausted', offset, limit: 500 });
    page.data.forEach(({ id }) => seen.add(id));
    offset = page.next_offset;
  }
  expect(counts.quotaExhausted).toBeGreaterThan(200);
  expect([seen.size, hq.listRequests().length]).toEqual([counts.quotaExhausted, requestsOfScan]);
});

test('reports coverage after a timeout, and resumes from there', async () => {
  // The healthy reads must fit in the timeout on a loaded machine too.
  const hq = await connectHq({ ...sandbox.env, HQ_MCP_CALL_TIMEOUT_MS: '10000' });
  hq.remna.interceptSource('GET /api/users/stream', (request, pass) =>
    request.query.has('cursor') ? new Promise(() => {}) : pass(),
  );
  const partial = await hq.callTool('sync_audit');
  expect(partial).toMatchObject({
    counts: {},
    coverage: { panelUsers: { read: 1000, complete: false } },
    degraded: [{ reason: 'incomplete', error: expect.stringContaining('accounts 1000 of') }],
  });
  expect(
    await hq.expectToolError('sync_audit', { scan_id: partial.scan_id, bucket: 'missingPanelUser' }),
  ).toContain('withheld');

  hq.remna.interceptor = undefined;
  expectSeededFindings(await hq.callTool(partial.next[0].tool, partial.next[0].arguments), sandbox);
  expect(
    hq.remna.listRequests('GET /api/users/stream').filter(({ query }) => !query.has('cursor')),
  ).toHaveLength(1);
});

test('a row limit withholds the findings instead of reporting partial ones', async () => {
  const result = await (await connectHq(sandbox.env)).callTool('sync_audit', { limit: 10 });
  expect([result.counts, getWarningCodes(result).includes('panel_not_fully_read')]).toEqual([{}, true]);
});

test('reports progress, and sends no request once cancelled', async () => {
  const hq = await connectHq(sandbox.env);
  const abortController = new AbortController();
  const progress: number[] = [];
  for (const tap of hq.taps) tap.interceptor = (_, pass) => setTimeout(100).then(pass);
  const onprogress = (update) => progress.push(update.progress) === 2 && abortController.abort();
  await expect(
    hq.client.callTool({ name: 'sync_audit' }, undefined, { signal: abortController.signal, onprogress }),
  ).rejects.toThrow(/abort/i);
  // Requests sent before the cancellation need several event loop iterations to arrive, however long those take.
  for (let iteration = 0; iteration < 30; iteration++) await setTimeout(10);
  const requestCount = hq.listRequests().length;
  await setTimeout(500);
  expect([progress[1] > progress[0], hq.listRequests().length]).toEqual([true, requestCount]);
  expect(hq.remna.requests.some(({ query }) => query.get('filterModes')?.includes('equals'))).toBe(false);
});

test('has a rate limit of its own, which pagination does not consume', async () => {
  const hq = await connectHq({ ...sandbox.env, HQ_MCP_SCAN_LIMIT: '1' });
  const { scan_id } = await hq.callTool('sync_audit');
  expect(await hq.expectToolError('sync_audit')).toContain('(budget)');
  expect(await hq.callTool('sync_audit', { scan_id, bucket: 'unlinkable' })).toMatchObject({ items: 1 });
});

test.each([
  [[10_800, 10_801, 10_799, 0], 'time_zone'],
  [[-10_800, -10_800, -10_800], 'time_zone'],
  [[86_400, 86_400, 86_400], 'grace_period'],
  [[2e9, 2.1e9, 2.2e9], 'panel_expiry_not_managed'],
  [[-2_592_000, -2_592_000, -2_592_000], undefined],
  [[0, 1260, 90_000, 500_000], undefined],
  [[], undefined],
])('the drifts %j are explained as %s', (drifts, likely) => {
  expect(detectExpiryOffset(drifts)?.likely).toBe(likely);
});
