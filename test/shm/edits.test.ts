import { startSandbox } from '../../src/sandbox/sandbox.js';
import { registerCleanup, connectHq } from '../support/hq.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import {
  applyWrite,
  dropWriteResponses,
  createPlan,
  RW,
  discardWrites,
  UNATTENDED,
} from '../support/writes.js';

const sandbox = useSandbox({ clients: 0 });
const connectServer = (env: object = RW) => connectHq({ ...sandbox.env, ...env });
const getPanelServer = () => sandbox.shm.servers.listRows().find(({ name }) => name === 'Remnawave')!;

describe('template_edit', () => {
  test.each([
    [{ id: '../secrets', body: 'x' }, 'not a template id'],
    [{ id: 'bak-1/forecast', body: 'x' }, 'backup copy'],
    [{ id: 'absent', body: 'x' }, 'no such template'],
    [{ body: '0' }, 'empty one'],
    [{ body: ' \n' }, 'allow_empty'],
    [{ body: 'token=<redacted:opaque>' }, 'redaction marker'],
    [{ body: 'x', restore_from: 'y' }, 'exactly one'],
    [{ restore_from: 'absent.json' }, 'no such backup'],
  ])('refuses %j', async (args, reason) => {
    expect(
      await (await connectServer()).expectToolError('template_edit', { id: 'remnawave', ...args }),
    ).toContain(reason);
  });

  test('shows scrubbed lines only, and requires approval', async () => {
    const data = 'Hello\nbot123456:EXAMPLE-old\nBye';
    sandbox.shm.templates.set('greeting', { id: 'greeting', data, settings: null });
    const hq = await connectServer();
    expect(await hq.expectToolError('template_edit', { id: 'greeting', body: data })).toContain(
      '(no_change)',
    );
    const createdPlan = await createPlan(hq, 'template_edit', { id: 'greeting', body: 'Hello\nBye\nBye' });
    expect(createdPlan.diff.filter(({ path }) => path.includes('_line'))).toEqual([
      { path: 'removed_line.2', from: '<redacted:bot-token>' },
      { path: 'added_line.3', to: 'Bye' },
    ]);
    expect([createdPlan.sideEffects[0], createdPlan.approval.waiting]).toEqual([
      expect.stringContaining('lacks'),
      true,
    ]);

    const long = await createPlan(hq, 'template_edit', {
      id: 'greeting',
      body: `bot123456:EXAMPLE-new${'\nmore'.repeat(40)}`,
    });
    expect(long.diff.at(-1)).toEqual({ path: 'diff_truncated', to: { removed: 2, added: 40 } });
    expect(
      JSON.stringify([long, await hq.callTool('ops_plans'), await hq.callTool('ops_audit')]),
    ).not.toContain('EXAMPLE');
  });
});

describe('user_flags', () => {
  test.each([
    [{ fields: { balance: 5 } }, 'billing_adjust'],
    [{ fields: { gid: 1 } }, 'may hold only'],
    [{ fields: { phone: '1'.repeat(21) } }, 'fields.phone'],
    [{ fields: {} }, 'is empty'],
    [{ fields: { block: 0 } }, '(no_change)'],
    [{ fields: { block: 1 }, user_id: 1 }, 'administrator'],
    [{ fields: { block: 1 }, user_id: 999_999 }, 'no such client'],
  ])('refuses %j', async (args, reason) => {
    expect(
      await (
        await connectServer()
      ).expectToolError('user_flags', { user_id: sandbox.cases.healthy.userId, ...args }),
    ).toContain(reason);
  });

  test('requires approval before it unblocks an administrator', async () => {
    const user_id = await new BillingSetup(new Scenario(sandbox.env)).createClient({ gid: 1, block: 1 });
    const createdPlan = await createPlan(await connectServer(), 'user_flags', {
      user_id,
      fields: { block: 0 },
    });
    expect(createdPlan.approval.waiting).toBe(true);
  });

  test('refuses a phone on SHM 3', async () => {
    const { env, cases } = registerCleanup(await startSandbox({ clients: 0, shmVersion: '3.0' }));
    const args = { user_id: cases.healthy.userId, fields: { phone: '+15550100' } };
    expect(await (await connectServer({ ...env, ...RW })).expectToolError('user_flags', args)).toContain(
      'From SHM 3',
    );
  });

  test('says that a blocked client keeps the VPN', async () => {
    const { userId, userServiceId } = sandbox.cases.healthy;
    const createdPlan = await createPlan(await connectServer(), 'user_flags', {
      user_id: userId,
      fields: { block: 1 },
    });
    expect(createdPlan.sideEffects[0]).toContain(`Service ${userServiceId} keeps working`);
  });
});

describe('server_edit', () => {
  test.each([
    [{ action: 'create_server', fields: { name: 'a' } }, 'fields.transport'],
    [{ action: 'create_server', fields: { name: 'a', transport: 'ssh', server_gid: 999 } }, 'no such group'],
    [{ action: 'create_group', group_id: 1, fields: { name: 'a' } }, 'no id'],
    [{ action: 'update_group', group_id: 1, fields: { type: 'nope' } }, 'fields.type'],
    [{ action: 'update_group', group_id: 1, settings: { a: 1 } }, 'takes no settings'],
    [{ action: 'update_group', group_id: 1 }, 'needs fields'],
    [{ action: 'update_server', server_id: 999, fields: { name: 'a' } }, 'no such server'],
    [{ action: 'update_server', server_id: 1, fields: { services_count: 0 } }, 'may hold only'],
    [{ action: 'update_server', server_id: 1, settings: { key_id: 2 } }, 'private SSH key'],
    [{ action: 'update_server', server_id: 1, settings: { absent: null } }, '(no_change)'],
    [{ action: 'delete_server', server_id: 1, fields: {} }, 'takes no fields'],
    [{ action: 'delete_group', group_id: 2 }, 'built-in'],
  ])('refuses %j', async (args, reason) => {
    expect(await (await connectServer()).expectToolError('server_edit', args)).toContain(reason);
  });

  test('keeps a group that has servers, and a server that has services', async () => {
    const hq = await connectServer();
    const { server_id, server_gid } = sandbox.shm.servers.updateRow(getPanelServer(), { services_count: 3 });
    expect(
      await hq.expectToolError('server_edit', { action: 'delete_group', group_id: server_gid }),
    ).toContain('orphaned');
    expect(await hq.expectToolError('server_edit', { action: 'delete_server', server_id })).toContain(
      '3 service',
    );
  });

  test.each([
    [{ fields: { enabled: 0 } }, 'stops receiving'],
    [{ fields: { host: 'https://user:EXAMPLE@example.org/EXAMPLE' } }, 'where the'],
    [{ settings: { pin: 'EXAMPLE' } }, 'credentials'],
    [{ settings: { max_services: 1000 } }, 'lowers settings.max_services'],
    [{ fields: { name: 'Panel' } }, 'no approval'],
  ])('%j: %s', async (args, reason) => {
    const hq = await connectServer();
    const createdPlan = await createPlan(hq, 'server_edit', {
      action: 'update_server',
      server_id: getPanelServer().server_id,
      ...args,
    });
    expect(createdPlan.approval?.reason ?? 'no approval').toContain(reason);
    expect(JSON.stringify([createdPlan, await hq.callTool('ops_audit')])).not.toContain('EXAMPLE');
  });

  test('two plans cannot between them disable the last two servers', async () => {
    const { env, shm } = registerCleanup(await startSandbox({ clients: 0 }));
    const { server_id, ...duplicate } = shm.servers.listRows().find(({ name }) => name === 'Remnawave')!;
    const hq = await connectServer({ ...env, ...UNATTENDED });
    const createDisableArguments = (id: number) => ({
      action: 'update_server',
      server_id: id,
      fields: { enabled: 0 },
    });
    const { plan_id } = await createPlan(
      hq,
      'server_edit',
      createDisableArguments(shm.servers.insertRow(duplicate).server_id),
    );
    await applyWrite(hq, 'server_edit', createDisableArguments(server_id));
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('consequences');
  });
});

describe.each([
  ['dropped', dropWriteResponses, 'verified'],
  ['200 and nothing was done', (hq) => discardWrites(hq, 200), 'not_applied'],
])('when the response is %s', (_, installInterceptor, outcome) => {
  test('each write is sent once, and verified by reading', async () => {
    const { env, shm, cases } = registerCleanup(await startSandbox({ clients: 0 }));
    const { group_id } = shm.serverGroups.insertRow({
      name: 'a',
      transport: 'ssh',
      type: 'random',
      settings: null,
    });
    const { server_id, ...first } = shm.servers.listRows()[0]!;
    const spare = shm.servers.insertRow({ ...first, services_count: 0 });
    const writes: [string, object][] = [
      ['template_edit', { id: 'remnawave', body: 'new' }],
      ['user_flags', { user_id: cases.healthy.userId, fields: { comment: 'new' } }],
      ['server_edit', { action: 'create_group', fields: { name: 'a' } }],
      ['server_edit', { action: 'update_group', group_id, fields: { name: 'b' } }],
      ['server_edit', { action: 'delete_group', group_id }],
      ['server_edit', { action: 'create_server', fields: { name: 'a', transport: 'ssh', server_gid: 1 } }],
      ['server_edit', { action: 'update_server', server_id, settings: { port: 22 } }],
      ['server_edit', { action: 'delete_server', server_id: spare.server_id }],
    ];
    const hq = await connectServer({ ...env, ...UNATTENDED });
    installInterceptor(hq);
    for (const [tool, args] of writes) await applyWrite(hq, tool, args, [outcome]);
    expect(hq.listWrites()).toHaveLength(writes.length);
  });
});
