import { type Sandbox, startSandbox } from '../../../src/sandbox/sandbox.js';
import { runChecks } from '../../../src/cli/doctor/check.js';
import { checkPrefix } from '../../../src/cli/doctor/system-checks.js';
import { Settings } from '../../../src/settings/settings.js';
import { renameAccountsByClient } from '../../support/client-naming.js';
import { registerCleanup, getWarningCodes, connectHq, type Env } from '../../support/hq.js';
import { applyWrite, UNATTENDED } from '../../support/writes.js';

const BUCKETS = ['activeButUnpaid', 'blockedButActiveInPanel', 'statusMismatch', 'expiryDrift'];
const DISPUTED = { hasStoredLinks: true, hasDates: false, description: 'none' } as const;
const PROVEN = [
  { hasStoredLinks: true, hasDates: true, description: 'client_id' },
  { hasStoredLinks: false, hasDates: true, description: 'service_id' },
] as const;
const UNDETECTABLE = [
  { hasStoredLinks: false, hasDates: false, description: 'none' },
  { hasStoredLinks: false, hasDates: false, description: 'client_id' },
] as const;

let sandbox: Sandbox;
beforeEach(async () => {
  sandbox = registerCleanup(await startSandbox({ clients: 200 }));
});

const connectOperator = (env: Env = {}) => connectHq({ ...sandbox.env, ...UNATTENDED, ...env });
const connectBot = (userId: unknown) =>
  connectHq({ ...sandbox.env, HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENT_ID: String(userId) });
const storeLink = ({ userId, userServiceId }: any, value: any) =>
  sandbox.shm.storage.saveEntry(userId, `vpn_mrzb_${userServiceId}`, value);

describe('accounts named by client', () => {
  test.each([
    ...PROVEN.map((options) => [options, {}] as const),
    [DISPUTED, { HQ_MCP_PANEL_NAMING: 'us_:client' }] as const,
  ])('are linked to their own clients: %j %j', async (options, env) => {
    const pairs = renameAccountsByClient(sandbox, options);
    const hq = await connectOperator(env);
    const { plan } = await applyWrite(hq, 'sync_repair', {
      bucket: 'activeButUnpaid',
      scan_id: (await hq.callTool('sync_audit')).scan_id,
    });
    const disabled = pairs.filter(
      ({ account }) => sandbox.panel.requireUser(account.id).status === 'DISABLED',
    );
    expect(disabled.length).toBeGreaterThan(1);
    expect(disabled).toHaveLength(plan.before.rows.length);
    expect(disabled.filter(({ service }) => service.status === 'ACTIVE')).toEqual([]);

    const { account, service } = pairs.findLast((pair) => pair.service.status === 'ACTIVE')!;
    const bot = await connectHq({
      ...sandbox.env,
      ...env,
      HQ_MCP_PROFILE: 'bot',
      HQ_MCP_BOT_CLIENT_ID: String(service.user_id),
    });
    expect((await bot.callTool('client_overview')).remna).toMatchObject({
      count: 1,
      user: { id: account.id },
    });
  });

  test('are withheld, refused and reported by doctor when only stored links show it', async () => {
    renameAccountsByClient(sandbox, DISPUTED);
    const hq = await connectOperator();
    expect(await hq.expectToolError('sync_repair', { bucket: 'activeButUnpaid', ids: [5] })).toContain(
      'named_by_client',
    );
    const audit = await hq.callTool('sync_audit');
    expect([audit.counts, audit.next, getWarningCodes(audit)]).toEqual([{}, [], ['named_by_client']]);
    expect(await runChecks(Settings.parseEnvironment(hq.env), checkPrefix)).toMatchObject([
      { status: 'problem', summary: expect.stringContaining('us_<user_id>') },
    ]);
  });

  test.each(UNDETECTABLE)('are not edited on the basis of the username alone: %j', async (options) => {
    const pairs = renameAccountsByClient(sandbox, options);
    const hq = await connectOperator();
    const audit = await hq.callTool('sync_audit');
    expect(audit.counts.activeButUnpaid).toBeGreaterThan(10);
    expect(getWarningCodes(audit)).toContain('owner_unconfirmed');
    for (const bucket of BUCKETS) {
      const { structuredContent: planResult } = await hq.tryTool('sync_repair', { bucket });
      const misattributed = (planResult?.before?.rows ?? []).filter(
        (row) =>
          pairs.find(({ account }) => account.id === row.id)!.service.user_service_id !== row.user_service_id,
      );
      expect([bucket, misattributed]).toEqual([bucket, []]);
    }
    expect(JSON.stringify(await hq.tryTool('sync_repair', { bucket: 'activeButUnpaid' }))).toContain(
      'only the name ties',
    );
  });

  test.each([DISPUTED, ...UNDETECTABLE])('are not disclosed to another customer: %j', async (options) => {
    const pairs = renameAccountsByClient(sandbox, options);
    const { service } = pairs.find(
      ({ service: { status, user_id, user_service_id } }) =>
        status === 'ACTIVE' &&
        user_id !== user_service_id &&
        sandbox.panel.users.findByUsername(`us_${user_service_id}`),
    )!;
    const ids = { user_id: service.user_id, user_service_id: service.user_service_id };
    const foreign = sandbox.panel.users.findByUsername(`us_${ids.user_service_id}`)!;
    const bot = await connectBot(ids.user_id);
    expect((await bot.callTool('client_overview')).remna).toMatchObject({ count: null, user: null });
    await bot.expectToolError('subscription_inspect', { user_id: foreign.id });

    const operator = await connectOperator();
    expect(await operator.expectToolError('provisioning_repair', { action: 'relink', ...ids })).toContain(
      'precondition_failed',
    );
    const { next } = await operator.callTool('client_diagnose', { query: `#${ids.user_id}` });
    expect(next.map(({ tool }) => tool)).not.toContain('provisioning_repair');
  });
});

describe('a stored link that a customer wrote', () => {
  test.each([
    { data: [], items: 0 },
    '<html>',
    { response: { username: 'us_1' } },
    { response: { username: 'a'.repeat(20_000) } },
  ])('cannot withhold the audit, and excludes only its own row (%#)', async (value) => {
    const { panelUserMissing, freeRider, removedButActive } = sandbox.cases;
    storeLink(panelUserMissing, value);
    storeLink(freeRider, value);
    sandbox.panel.addUser({
      username: `guest_${panelUserMissing.userServiceId}`,
      expireAt: Date.UTC(2099, 0),
    });
    const hq = await connectOperator();
    expect(await hq.callTool('sync_audit')).toMatchObject({ suppressed: [], counts: { activeButUnpaid: 2 } });
    const { plan } = await applyWrite(hq, 'sync_repair', { bucket: 'activeButUnpaid' });
    expect(Object.values(plan.before.leftOut)).toEqual([[freeRider.userServiceId]]);
    expect(
      [freeRider, removedButActive].map(({ panelUserId }) => sandbox.panel.requireUser(panelUserId!).status),
    ).toEqual(['ACTIVE', 'DISABLED']);
  });

  test('discloses no account to a bot, even with its real link, and prompts no write', async () => {
    const { fakeSuccess, handMadePanelUser } = sandbox.cases;
    const account = sandbox.panel.requireUser(handMadePanelUser.panelUserId!);
    Object.assign(account, { status: 'LIMITED' });
    storeLink(fakeSuccess, { response: sandbox.panel.renderUser(account) });
    expect((await (await connectBot(fakeSuccess.userId)).callTool('client_overview')).remna.user).toBeNull();

    const diagnosis = await (
      await connectOperator()
    ).callTool('client_diagnose', { query: `#${fakeSuccess.userId}` });
    expect([diagnosis.verdict, getWarningCodes(diagnosis)]).toEqual([
      'quota_exhausted',
      expect.arrayContaining(['owner_unconfirmed']),
    ]);
    expect(diagnosis.next.map(({ tool }) => tool)).not.toContain('subscription_ops');
  });

  test('does not prove that an account is absent under an unverified prefix', async () => {
    const { userId: user_id, userServiceId: user_service_id } = sandbox.cases.healthy;
    storeLink(sandbox.cases.healthy, { response: { username: 'nobody' } });
    const hq = await connectOperator({ HQ_MCP_PANEL_PREFIXES: 'other_' });
    expect(
      await hq.expectToolError('provisioning_repair', { action: 'reprovision', user_id, user_service_id }),
    ).toContain('is not known');
  });
});
