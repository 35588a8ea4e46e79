import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import pg from 'pg';
import { serveCallers } from '../support/callers.js';
import { CliProcess, runCli } from '../support/cli.js';
import type { Env } from '../support/hq.js';
import { waitUntil } from '../support/wait-until.js';
import { RW } from '../support/writes.js';
import { describeWithCluster, runQuery } from './cluster.js';
import { installFixture, startFixtureSandbox } from './format-1-fixture.js';
import { createKillHook } from './kill-hook.js';
import { createStateDirectory, describeEachDatabase, openStorage, UNUSED_BACKEND } from './storage.js';

const ROW_COUNTS = {
  hq_plans: 3,
  hq_attempts: 5,
  hq_attempt_keys: 2,
  hq_scans: 2,
  hq_journal: 20,
  hq_journal_subjects: 20,
};
const createCredit = (user_id: number, amount: number) => ({
  user_id,
  kind: 'balance',
  amount,
  comment: 'again',
});

/** The server opens its store on first use, so the fixture can be written after it has started. */
async function serveFixture(storeEnv: Env) {
  const sandbox = await startFixtureSandbox();
  const http = await serveCallers(
    { ...sandbox.env, ...RW, HQ_MCP_MAX_DAILY_AMOUNT: '200', ...storeEnv },
    { anna: { mode: 'rw' }, boris: { may_approve: true } },
  );
  const callTool = async (tool: string, args: object = {}) =>
    (await http.as('anna').sendRequest('POST', `/v1/tools/${tool}`, args)).body;
  const confirmPlan = async (plan_id: string) => {
    const { data, outcome } = await callTool('ops_confirm', { plan_id });
    return data?.status ?? outcome;
  };
  return { sandbox, http, callTool, confirmPlan, fixture: await installFixture(http.env) };
}

async function expectStateMigrated(server: Awaited<ReturnType<typeof serveFixture>>) {
  const { sandbox, http, callTool, confirmPlan } = server;
  const { planIds, scanId } = server.fixture;
  const { unclosed, records } = (await callTool('ops_audit', { target_id: '9002' })).data;
  expect(unclosed).toMatchObject([{ plan_id: planIds.unclosed, backend: { effect: 'none' } }]);
  expect(records.map(({ outcome }) => outcome)).toEqual(['unknown', 'applying', 'planned']);
  expect((await callTool('sync_audit', { scan_id: scanId })).data.scan_id).toBe(scanId);

  const refusals = [
    await callTool('billing_adjust', createCredit(9001, 70)),
    await callTool('billing_adjust', createCredit(9002, 30)),
    await callTool('billing_adjust', createCredit(9003, 101)),
    await callTool('ops_undo', { plan_id: planIds.undone }),
  ];
  expect(refusals.map(({ outcome }) => outcome)).toEqual([
    'precondition_failed',
    'outcome_unsettled',
    'cap_exceeded',
    'not_reversible',
  ]);
  expect(refusals[2].error.message).toContain('with 100 in the last 24 hours');
  expect([
    await confirmPlan(planIds.credited),
    await confirmPlan(planIds.waiting),
    http.listWrites(),
  ]).toEqual(['plan_used', 'approval_required', []]);

  const undoPlanId = (await callTool('ops_undo', { plan_id: planIds.edited })).data.plan_id;
  await http.as('boris').sendRequest('POST', `/v1/approvals/${planIds.waiting}/approve`);
  await http.as('boris').sendRequest('POST', `/v1/approvals/${undoPlanId}/approve`);
  for (const planId of [planIds.ready, planIds.approved, planIds.waiting, undoPlanId])
    expect(await confirmPlan(planId)).toBe('applied');
  expect(sandbox.listBalances()).toEqual([0, 0, 10, -5, 20]);
  expect(sandbox.shm.templates.get('greeting')?.data).toBe('Hello\n');
}

async function countRows(env: Env) {
  const { store } = await openStorage(env);
  const database = await store.getDatabase();
  const counts = {};
  for (const table of Object.keys(ROW_COUNTS) as (keyof typeof ROW_COUNTS)[])
    counts[table] = (await database.selectFrom(table).selectAll().execute()).length;
  return counts;
}

describeEachDatabase('state that version 1.0 wrote', (createStore) => {
  test('keeps its plans, approvals, totals, attempts, backups, scans and journal', async () => {
    await expectStateMigrated(await serveFixture(await createStore()));
  });

  test('still refuses a plan whose precondition has changed', async () => {
    const { sandbox, http, confirmPlan, fixture } = await serveFixture(await createStore());
    sandbox.setBalance(9003, 1);
    expect([await confirmPlan(fixture.planIds.ready), http.listWrites()]).toEqual(['state_changed', []]);
  });

  test('is migrated once by processes that start together', async () => {
    const env = { ...UNUSED_BACKEND, ...(await createStore()) };
    await installFixture(env);
    const results = await Promise.all(range(3).map(() => runCli(['journal', 'export'], env)));
    expect(results.map(({ code, stdout }) => [code, stdout.trim().split('\n').length])).toEqual(
      range(3).map(() => [0, ROW_COUNTS.hq_journal]),
    );
    expect(await countRows(env)).toEqual(ROW_COUNTS);
  });
});

describe('format 1 files', () => {
  const getPath = (env: Env, collection: string, id: string) =>
    join(env.HQ_MCP_STATE_DIR!, collection, `${id}.${collection}.json`);

  test('are found through the path variables, which keep their meaning', async () => {
    const root = createStateDirectory().HQ_MCP_STATE_DIR;
    const paths = {
      HQ_MCP_SNAPSHOT_DIR: join(root, 'snapshots'),
      HQ_MCP_BACKUP_DIR: join(root, 'backups'),
      HQ_MCP_AUDIT_PATH: join(root, 'log', 'journal.jsonl'),
    };
    const server = await serveFixture(paths);
    await expectStateMigrated(server);
    expect(readdirSync(paths.HQ_MCP_SNAPSHOT_DIR).sort()).toEqual([
      'plans.sqlite',
      'plans.sqlite-shm',
      'plans.sqlite-wal',
    ]);
    expect(readFileSync(paths.HQ_MCP_AUDIT_PATH, 'utf8')).toMatch(
      new RegExp(`"applied".*${server.fixture.planIds.ready}`),
    );
    for (const name of ['plans', 'backups', 'audit.jsonl'])
      expect(existsSync(join(server.http.env.HQ_MCP_STATE_DIR!, name))).toBe(false);
  });

  test('are migrated whole after a SIGKILL at any durable step', async () => {
    let step = 0;
    for (let isKilled = true; isKilled;) {
      const env = { ...UNUSED_BACKEND, ...createStateDirectory() };
      await installFixture(env);
      const { code } = await runCli(['journal', 'export'], env, {
        nodeArgs: ['--import', createKillHook(++step)],
      });
      isKilled = code === null;
      expect({ step, ...(await countRows(env)) }).toEqual({ step, ...ROW_COUNTS });
    }
    expect(step).toBeGreaterThan(10);
  }, 180_000);

  test('leave version 1.0 no directory for a lock or a claim, and are not imported again', async () => {
    const env = { ...UNUSED_BACKEND, ...createStateDirectory() };
    await installFixture(env);
    expect((await runCli(['journal', 'export'], env)).code).toBe(0);
    for (const name of ['locks', 'attempts'])
      expect(() => mkdirSync(join(env.HQ_MCP_STATE_DIR, name), { recursive: true })).toThrow('EEXIST');
    for (const name of ['state.sqlite', 'plans'])
      rmSync(join(env.HQ_MCP_STATE_DIR, name), { recursive: true });
    expect(await countRows(env)).toMatchObject({ hq_plans: 0, hq_attempts: 0 });
  });

  test('with a damaged scan, attempt copy or journal line lose nothing else, and doctor reports it', async () => {
    const server = await serveFixture({});
    const { env } = server.http;
    writeFileSync(getPath(env, 'scans', 'other'), '{"format":1,');
    writeFileSync(getPath(env, 'attempts', server.fixture.planIds.credited), '');
    writeFileSync(join(env.HQ_MCP_STATE_DIR!, 'audit.jsonl.20200101T000000000Z-00000000'), '{"at":"torn');
    await expectStateMigrated(server);
    const reportPath = join(env.HQ_MCP_STATE_DIR!, 'format-1', 'damaged.txt');
    expect(readFileSync(reportPath, 'utf8').trim().split('\n')).toHaveLength(3);
    expect((await runCli(['doctor', '--json'], env)).stdout).toContain(reportPath);
  });

  test('with a damaged claim never apply its plan, and count it until it is settled', async () => {
    const { http, callTool, confirmPlan, fixture } = await serveFixture({});
    writeFileSync(getPath(http.env, 'attempts', fixture.planIds.ready), '{"format":1,"val');
    expect(await confirmPlan(fixture.planIds.ready)).toBe('plan_used');
    expect((await callTool('billing_adjust', createCredit(9003, 10))).outcome).toBe('outcome_unsettled');
    expect((await callTool('billing_adjust', createCredit(9005, 91))).error.message).toContain('with 110 in');
    expect((await callTool('ops_audit')).data.unclosed).toContainEqual(
      expect.objectContaining({
        plan_id: fixture.planIds.ready,
        backend: expect.objectContaining({ effect: 'unknown' }),
      }),
    );
    expect(http.listWrites()).toEqual([]);
  });

  test('with an attempt that cannot be recovered refuse writes until that file is removed', async () => {
    const { http, callTool, confirmPlan, fixture } = await serveFixture({});
    writeFileSync(getPath(http.env, 'attempts', 'lost'), '');
    const { error } = await callTool('ops_confirm', { plan_id: fixture.planIds.ready });
    expect([error.code, http.listWrites()]).toEqual(['store_unavailable', []]);
    rmSync(/\S+lost\.attempts\.json/.exec(JSON.stringify(error).replaceAll('"', ' '))![0]);
    expect(await confirmPlan(fixture.planIds.ready)).toBe('applied');
  });
});

describeWithCluster('format 1 tables', (cluster) => {
  test('are migrated whole after a SIGKILL in mid-migration, and leave version 1.0 no table for a claim', async () => {
    const env = { ...UNUSED_BACKEND, ...(await cluster.createDatabase()) };
    const url = env.HQ_MCP_DATABASE_URL;
    await installFixture(env);
    // The migration creates this table after it has imported the entries, and so waits for this transaction.
    const blocker = new pg.Client(url);
    await blocker.connect();
    await blocker.query('BEGIN; CREATE TABLE hq_journal_subjects ()');
    const migrating = new CliProcess(['journal', 'export'], env);
    await waitUntil(async () => (await runQuery(url, 'SELECT FROM pg_locks WHERE NOT granted')).length > 0);
    migrating.child.kill('SIGKILL');
    await migrating.exited;
    await blocker.end();
    expect(await runQuery(url, 'SELECT name FROM hq_migrations')).toHaveLength(1);

    expect(await countRows(env)).toEqual(ROW_COUNTS);
    await expect(runQuery(url, 'SELECT FROM hq_entries')).rejects.toThrow('does not exist');
  });
});
