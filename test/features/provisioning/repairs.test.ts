import { ShmClient } from '../../../src/shm/api/shm.client.js';
import { CallScope } from '../../../src/upstream/call-scope.js';
import { RUN_CREATE_EVENT } from '../../../src/upstream/forbidden-routes.js';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { registerCleanup, connectHq, type Env } from '../../support/hq.js';
import {
  applyWrite,
  dropWriteResponses,
  createPlan,
  discardWrites,
  UNATTENDED,
  undoWrite,
} from '../../support/writes.js';

const REPAIR = 'provisioning_repair';

async function setUp(caseName: string, env: Env = {}) {
  const sandbox = registerCleanup(await startSandbox({ clients: 0 }));
  const hq = await connectHq({ ...sandbox.env, ...UNATTENDED, ...env });
  const { userId: user_id, userServiceId: user_service_id } = sandbox.cases[caseName];
  const { shm } = sandbox;
  const name = `vpn_mrzb_${user_service_id}`;
  return {
    ...sandbox,
    hq,
    name,
    ids: { user_id, user_service_id },
    task: shm.spool.listRows().find((row) => row.settings?.user_service_id === user_service_id)!,
    creation: shm.events.listRows().find((event) => event.name === 'CREATE' && event.title === 'VPN create')!,
    stored: () => JSON.parse(JSON.stringify(shm.storage.findEntry(user_id, name)?.data ?? null)),
    verdict: async () => (await hq.callTool('provisioning_diagnose', { shm_user_id: user_id })).verdict,
  };
}

describe('reprovision', () => {
  const action = 'reprovision';

  test('creates the missing account of a paying client without a charge', async () => {
    const { hq, ids, shm, verdict } = await setUp('fakeSuccess');
    const { balance } = shm.clients.requireRow(ids.user_id);
    const result = await applyWrite(hq, REPAIR, { action, ...ids });
    expect(result.plan.sideEffects[0]).toContain('The last run failed');
    expect(result.result).toMatchObject({ panel_user: { status: 'ACTIVE' }, stored_link: 'current' });
    expect([await verdict(), shm.clients.requireRow(ids.user_id).balance]).toEqual(['ok', balance]);
    expect(await hq.expectToolError('ops_undo', { plan_id: result.plan_id })).toContain('account stays');
  });

  test('suggests client_diagnose when the write had no effect', async () => {
    const { hq, ids } = await setUp('fakeSuccess');
    discardWrites(hq, 200);
    const { next } = await applyWrite(hq, REPAIR, { action, ...ids }, ['not_applied']);
    expect(next).toMatchObject([{ tool: 'client_diagnose', arguments: { query: String(ids.user_id) } }]);
    expect((await hq.callTool(next[0].tool, next[0].arguments)).services).toMatchObject([
      { user_service_id: ids.user_service_id },
    ]);
  });

  test.each([
    ['healthy', 'already has a panel account'],
    ['blockedService', 'must be ACTIVE'],
    ['stuckTask', 'is still STUCK'],
  ])('refuses the case %s', async (caseName, reason) => {
    const { hq, ids } = await setUp(caseName);
    expect(await hq.expectToolError(REPAIR, { action, ...ids })).toContain(reason);
  });

  test.each([
    [{ REMNA_BASE_URL: undefined, REMNA_API_TOKEN: undefined }, 'require the panel'],
    [{ REMNA_API_TOKEN: 'EXAMPLE-wrong' }, 'is not known'],
    [{ HQ_MCP_PANEL_PREFIXES: 'other_' }, 'is not known'],
  ])('refuses when the absence is not proved: %j', async (env, reason) => {
    const { hq, ids } = await setUp('fakeSuccess', env);
    expect(await hq.expectToolError(REPAIR, { action, ...ids })).toContain(reason);
  });

  test("refuses another client's service, and the arguments of another action", async () => {
    const { hq, ids, cases } = await setUp('fakeSuccess');
    expect(await hq.expectToolError(REPAIR, { action, ...ids, user_id: cases.healthy.userId })).toContain(
      'no service',
    );
    expect(await hq.expectToolError(REPAIR, { action, task_id: 1 })).toContain('requires user_id');
    expect(await hq.expectToolError(REPAIR, { action: 'retry', ...ids })).toContain('requires task_id');
  });

  test('skips a message event, requires event_id for two candidates, and requires a server', async () => {
    const { hq, ids, shm, creation } = await setUp('fakeSuccess');
    const { id, ...twin } = creation;
    shm.events.insertRow({ ...twin, settings: { ...twin.settings, transport: 'telegram' } });
    expect((await createPlan(hq, REPAIR, { action, ...ids })).after.event_id).toBe(id);
    shm.events.insertRow(twin);
    expect(await hq.expectToolError(REPAIR, { action, ...ids })).toContain('event_id (not given) must be');
    for (const server of shm.servers.listRows()) shm.servers.updateRow(server, { enabled: 0 });
    expect(await hq.expectToolError(REPAIR, { action, ...ids, event_id: id })).toContain('no usable server');
  });

  test('is not applied to a service that was stopped after planning', async () => {
    const { hq, ids, shm } = await setUp('fakeSuccess');
    const { plan_id } = await createPlan(hq, REPAIR, { action, ...ids });
    shm.services.updateRow(shm.services.requireRow(ids.user_service_id), { status: 'BLOCK' });
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('(state_changed)');
  });

  test('no body but one CREATE event can reach the route', async () => {
    const { hq, ids, creation } = await setUp('fakeSuccess');
    const body = {
      user_id: ids.user_id,
      settings: { user_service_id: ids.user_service_id },
      event: { ...creation, kind: 'Jobs', method: 'job_users' },
    };
    await expect(
      CallScope.runInScope({ timeoutMs: 5000, mayWrite: [RUN_CREATE_EVENT] }, () =>
        hq.app.get(ShmClient).call(RUN_CREATE_EVENT, { body }),
      ),
    ).rejects.toMatchObject({ failure: { reason: 'refused_locally' } });
    expect(hq.listWrites()).toEqual([]);
  });
});

describe('relink', () => {
  const action = 'relink';

  test.each(['storageMissing', 'staleStoredLink'])(
    'repairs %s without showing the link',
    async (caseName) => {
      const { hq, ids, stored, verdict } = await setUp(caseName);
      const before = stored();
      const result = await applyWrite(hq, REPAIR, { action, ...ids });
      expect(await verdict()).toBe('ok');
      expect(JSON.stringify([result, await hq.callTool('ops_audit')])).not.toContain(
        stored().response.shortUuid,
      );
      expect(await hq.expectToolError(REPAIR, { action, ...ids })).toContain('already');
      await undoWrite(hq, result);
      expect(stored()).toEqual(before);
    },
  );

  test('is reached from a revoke by following next', async () => {
    const { hq, ids, stored } = await setUp('healthy');
    const { id, username } = stored().response;
    const { next } = await applyWrite(hq, 'subscription_ops', { action: 'revoke', user_id: id });
    expect(next).toMatchObject([{ tool: 'client_diagnose', arguments: { query: username } }]);
    expect((await hq.callTool(next[0].tool, next[0].arguments)).next).toContainEqual(
      expect.objectContaining({ tool: REPAIR, arguments: { action, ...ids } }),
    );
  });

  test('never gives a client the link of an account that they only named', async () => {
    const { hq, ids, shm, name } = await setUp('fakeSuccess');
    shm.storage.saveEntry(ids.user_id, name, { response: { username: 'friend_anna', shortUuid: 'guess' } });
    expect(await hq.expectToolError(REPAIR, { action, ...ids })).toContain('No panel account is named');
  });

  test('does not overwrite a plain-text value', async () => {
    const { hq, ids, shm, name } = await setUp('staleStoredLink');
    shm.storage.saveEntry(ids.user_id, name, 'https://example.com/sub/old');
    expect(await hq.expectToolError(REPAIR, { action, ...ids })).toContain('shape cannot be preserved');
  });
});

describe('tasks', () => {
  test('resume runs a paused task, and a finished one is not found', async () => {
    const { hq, task, verdict } = await setUp('pausedTask');
    expect(await hq.expectToolError(REPAIR, { action: 'pause', task_id: task.id })).toContain('(no_change)');
    await applyWrite(hq, REPAIR, { action: 'resume', task_id: task.id });
    expect(await verdict()).toBe('ok');
    expect(await hq.expectToolError(REPAIR, { action: 'retry', task_id: task.id })).toContain(
      'not in the queue',
    );
  });

  test('a retry is not verified by a bare 200, and is refused for a stopped service', async () => {
    const { hq, task, shm, ids } = await setUp('stuckTask');
    const retry = { action: 'retry', task_id: task.id };
    discardWrites(hq, 200);
    await applyWrite(hq, REPAIR, retry, ['not_applied']);
    shm.services.updateRow(shm.services.requireRow(ids.user_service_id), { status: 'BLOCK' });
    expect(await hq.expectToolError(REPAIR, retry)).toContain('access without a charge');
  });

  test('a built-in SHM job requires approval', async () => {
    const { hq, shm } = await setUp('healthy', { HQ_MCP_APPROVAL: 'risky' });
    const job = shm.spool.listRows().find(({ event }) => event.kind === 'Jobs')!;
    expect((await createPlan(hq, REPAIR, { action: 'pause', task_id: job.id })).approval.waiting).toBe(true);
  });
});

describe('storage_edit', () => {
  test.each([
    [{ name: 'wh_1', value: {} }, 'name="wh_1" is a webhook record'],
    [{ name: 'other', value: {} }, 'name="other" must be'],
    [{ name: 'vpn_mrzb_999999', value: {} }, 'no service'],
    [{ name: 'wbap_device_names', user_id: 999_999, value: {} }, 'No client has user_id=999999'],
    [{ value: 'text' }, 'an object or a list'],
    [{ value: { link: '<redacted>' } }, 'redaction marker'],
    [{}, 'exactly one'],
    [{ restore_from: '../../plans' }, 'Backup "../../plans" was not found'],
  ])('refuses %j', async (args, reason) => {
    const { hq, ids, name } = await setUp('healthy');
    expect(await hq.expectToolError('storage_edit', { name, user_id: ids.user_id, ...args })).toContain(
      reason,
    );
  });

  test('shows no value, and restores one from its backup', async () => {
    const { hq, ids, name, stored } = await setUp('healthy');
    const [row, before] = [{ name, user_id: ids.user_id }, stored()];
    const result = await applyWrite(hq, 'storage_edit', { ...row, value: { note: 'EXAMPLE' } });
    expect(JSON.stringify([result, await hq.callTool('ops_audit')])).not.toContain('EXAMPLE');
    expect(await hq.expectToolError('storage_edit', { ...row, value: { note: 'EXAMPLE' } })).toContain(
      '(no_change)',
    );
    await applyWrite(hq, 'storage_edit', { ...row, restore_from: result.backup });
    expect(stored()).toEqual(before);
  });
});

describe('after a lost response, the write is verified and not resent', () => {
  test.each([
    ['fakeSuccess', 'reprovision'],
    ['storageMissing', 'relink'],
    ['staleStoredLink', 'relink'],
    ['pausedTask', 'retry'],
    ['stuckTask', 'pause'],
  ])('%s, %s', async (caseName, action) => {
    const { hq, ids, task } = await setUp(caseName);
    dropWriteResponses(hq);
    const result = await applyWrite(hq, REPAIR, { action, ...(task ? { task_id: task.id } : ids) });
    expect(hq.listWrites()).toHaveLength(1);
    if (action === 'relink') await undoWrite(hq, result);
  });
});
