import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createApplicationContext } from '../../src/cli/application-context.js';
import { connectInMemory } from '../../src/mcp/in-memory-client.js';
import { LegacyServerFactory } from '../../src/mcp/legacy-server.factory.js';
import { McpModule } from '../../src/mcp/mcp.module.js';
import { Settings } from '../../src/settings/settings.js';
import { createProcessCaller } from '../../src/toolkit/caller.js';
import { runCli } from '../support/cli.js';
import { connectHq, type Env, registerCleanup } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { applyWrite, createPlan, UNATTENDED } from '../support/writes.js';
import { describeWithCluster, runQuery, STORE_KEY } from './cluster.js';
import { createStateDirectory, openStorage, UNUSED_BACKEND } from './storage.js';

const NEW_KEY = `${STORE_KEY}-new`;

/** A second server with exactly `env`, so that it is the same installation and caller. It returns a result's text. */
async function connectWithEnv(env: Env) {
  const settings = Settings.parseEnvironment(env);
  const app = registerCleanup(await createApplicationContext(settings, McpModule));
  const server = app.get(LegacyServerFactory).createServer(createProcessCaller(settings, 'stdio'));
  const client = registerCleanup(await connectInMemory(server));
  return async (name: string, args: object): Promise<string> =>
    ((await client.callTool({ name, arguments: { ...args } })) as any).content[0].text;
}

async function getStoreChecks(env: Env) {
  const { checks } = JSON.parse((await runCli(['doctor', '--json'], env)).stdout);
  return checks.filter(({ name }) => name === 'Store');
}

describeWithCluster('hq-mcp state', (cluster) => {
  const sandbox = useSandbox({ clients: 0 });

  async function createSourceState() {
    const hq = await connectHq({ ...sandbox.env, ...UNATTENDED, HQ_MCP_MAX_DAILY_AMOUNT: '100' });
    const { userId } = await new Scenario(sandbox.env).createClient();
    const credit = { user_id: userId, kind: 'balance', amount: 70, comment: 'goodwill' };
    sandbox.shm.templates.set('greeting', { id: 'greeting', data: 'Hello\n', settings: null });
    await applyWrite(hq, 'billing_adjust', credit);
    const edit = await applyWrite(hq, 'template_edit', { id: 'greeting', body: 'Bye\n' });
    const { plan_id } = await createPlan(hq, 'billing_adjust', { ...credit, amount: 10 });
    return { hq, credit, edit, plan_id, env: { ...hq.env, ...(await cluster.createDatabase()) } };
  }

  test('copy moves plans, totals, backups, scans and the journal, and the source then refuses writes', async () => {
    const { hq, credit, edit, plan_id, env } = await createSourceState();
    const { scan_id } = await hq.callTool('sync_audit');
    writeFileSync(join(hq.env.HQ_MCP_STATE_DIR!, 'backups', 'notes.json'), '{}');
    const sourceJournal = (await runCli(['journal', 'export'], hq.env)).stdout;
    expect(await getStoreChecks(env)).toMatchObject([{ remedy: expect.stringContaining('state copy') }]);

    expect(await runCli(['state', 'copy'], env)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('notes.json'),
    });
    expect((await runCli(['journal', 'export'], env)).stdout).toBe(sourceJournal);
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toMatch(
      /store_unavailable.*HQ_MCP_DATABASE_URL/,
    );
    const callTool = await connectWithEnv(env);
    expect(await callTool('ops_confirm', { plan_id })).toContain('"status":"applied"');
    expect(await callTool('billing_adjust', { ...credit, amount: 21 })).toContain(
      'with 80 in the last 24 hours',
    );
    expect(await callTool('billing_adjust', credit)).toContain('allow_duplicate');
    expect(await callTool('sync_audit', { scan_id })).toContain(`"scan_id":"${scan_id}"`);
    await callTool('ops_confirm', {
      plan_id: JSON.parse(await callTool('ops_undo', { plan_id: edit.plan_id })).plan_id,
    });
    expect(sandbox.shm.templates.get('greeting')?.data).toBe('Hello\n');

    // A second copy must neither overwrite the target nor reopen the source.
    expect(await runCli(['state', 'copy'], env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('not empty'),
    });
    const keylessEnv = { ...env, ...(await cluster.createDatabase()), HQ_MCP_STORE_KEY: undefined };
    expect((await runCli(['state', 'copy'], keylessEnv)).code).toBe(1);
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('store_unavailable');
  }, 120_000);

  test('a copy to a second database does not reopen a plan that the first has applied', async () => {
    const { hq, env } = await createSourceState();
    const { plan_id } = await createPlan(hq, 'template_edit', { id: 'greeting', body: 'Again\n' });
    expect((await runCli(['state', 'copy'], env)).code).toBe(0);
    const callFirst = await connectWithEnv(env);
    expect(await callFirst('ops_confirm', { plan_id })).toContain('"status":"applied"');
    // Restores the template, so that the plan's preconditions hold again.
    await callFirst('ops_confirm', {
      plan_id: JSON.parse(await callFirst('ops_undo', { plan_id })).plan_id,
    });

    const secondEnv = { ...env, ...(await cluster.createDatabase()) };
    expect((await runCli(['state', 'copy'], secondEnv)).code).toBe(0);
    const callSecond = await connectWithEnv(secondEnv);
    expect(await callSecond('ops_confirm', { plan_id })).toContain('plan_not_found');
    expect(sandbox.shm.templates.get('greeting')?.data).toBe('Bye\n');
  }, 120_000);

  test('a copy that fails leaves the target empty and the source usable', async () => {
    const { hq, plan_id, env } = await createSourceState();
    expect(await runCli(['state', 'copy'], { ...env, HQ_MCP_STORE_KEY: undefined })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('HQ_MCP_STORE_KEY'),
    });
    let duringWrite;
    hq.shm.interceptSource('PUT /admin/user/payment', async (_request, forward) => {
      duringWrite = await runCli(['state', 'copy'], env);
      return forward();
    });
    expect(await hq.callTool('ops_confirm', { plan_id })).toMatchObject({ status: 'applied', warnings: [] });
    expect(duringWrite).toMatchObject({ code: 1, stderr: expect.stringContaining(plan_id) });
    expect(await runQuery(env.HQ_MCP_DATABASE_URL, 'SELECT FROM hq_attempts')).toEqual([]);
  });

  test('copy refuses a state directory that holds nothing, and creates nothing in it', async () => {
    const env = { ...UNUSED_BACKEND, ...createStateDirectory(), ...(await cluster.createDatabase()) };
    expect(await runCli(['state', 'copy'], env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('holds no state'),
    });
    expect(readdirSync(env.HQ_MCP_STATE_DIR)).toEqual([]);
  });

  test('rotate-key re-encrypts the vault, which stays readable throughout', async () => {
    const oldEnv = { ...sandbox.env, ...(await cluster.createDatabase()) };
    const newEnv = { ...oldEnv, HQ_MCP_STORE_KEY: NEW_KEY };
    const rotatingEnv = { ...newEnv, HQ_MCP_PREVIOUS_STORE_KEY: STORE_KEY };
    const item = { kind: 'secret', target: 'server', payload: 'root-password' };
    const name = await (await openStorage(oldEnv)).vault.saveItem(item);
    const findItem = async (env: Env) => (await openStorage(env)).vault.findItem(name, 'secret');

    expect(await runCli(['state', 'rotate-key'], newEnv)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(name),
    });
    expect(await getStoreChecks(newEnv)).toMatchObject([
      { summary: expect.stringContaining('no configured key') },
    ]);
    expect(await findItem(rotatingEnv)).toMatchObject(item);
    expect(await getStoreChecks(rotatingEnv)).toMatchObject([
      { remedy: expect.stringContaining('rotate-key') },
    ]);

    expect(await runCli(['state', 'rotate-key'], rotatingEnv)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining(': 1'),
    });
    expect(await findItem(newEnv)).toMatchObject(item);
    await expect(findItem(oldEnv)).rejects.toThrow('another key');
    expect(await getStoreChecks(newEnv)).toMatchObject([{ status: 'ok' }]);
  });
});
