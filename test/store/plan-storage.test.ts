import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { AttemptRepository } from '../../src/plan/storage/attempt.repository.js';
import { SignInFailureRepository } from '../../src/shm/api/sign-in-failure.repository.js';
import { Store } from '../../src/store/store.js';
import { connectHq, type Env, type Hq } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { applyWrite, createPlan, UNATTENDED } from '../support/writes.js';
import { createStateDirectory, describeEachDatabase, openStorage } from './storage.js';

const [MINUTE_MS, DAY_MS] = [60_000, 86_400_000];
const sandbox = useSandbox({ clients: 0 });

afterEach(() => jest.restoreAllMocks());

function setClock(timeMs: number) {
  jest.spyOn(Date, 'now').mockReturnValue(timeMs);
}

async function connectWithClient(env: Env) {
  const { userId } = await new Scenario(sandbox.env).createClient();
  const hq = await connectHq({ ...sandbox.env, ...UNATTENDED, ...env });
  sandbox.shm.templates.set('greeting', { id: 'greeting', data: 'Hello\n', settings: null });
  const createCredit = (amount: number) => ({
    user_id: userId,
    kind: 'balance',
    amount,
    comment: 'goodwill',
  });
  return { hq, createCredit, attempts: hq.app.get(AttemptRepository) };
}

async function listVaultKinds(hq: Hq) {
  const directory = join(hq.env.HQ_MCP_STATE_DIR!, 'backups');
  const database = await hq.app.get(Store).getDatabase();
  const names = hq.env.HQ_MCP_DATABASE_URL
    ? (await database.selectFrom('hq_vault').select('name').execute()).map(({ name }) => name)
    : readdirSync(directory);
  return names.map((name) => name.split('-')[0]).sort();
}

describeEachDatabase('plans and attempts', (createStore) => {
  test('of competing claims without any lock exactly one succeeds, and only it is counted', async () => {
    const { hq, createCredit, attempts } = await connectWithClient({
      ...(await createStore()),
      HQ_MCP_MAX_DAILY_AMOUNT: '100',
    });
    const applied = await attempts.findAttempt(
      (await applyWrite(hq, 'billing_adjust', createCredit(40))).plan_id,
    );
    const results = await Promise.allSettled(
      Array.from({ length: 20 }, (_, index) =>
        attempts.claimPlan({ ...applied!, planId: 'contested', id: String(index) }),
      ),
    );
    expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
    expect(await hq.expectToolError('billing_adjust', createCredit(21))).toContain(
      'with 80 in the last 24 hours',
    );
  });

  test('an attempt leaves the daily total exactly 24 hours after its start', async () => {
    const { hq, createCredit, attempts } = await connectWithClient({
      ...(await createStore()),
      HQ_MCP_MAX_DAILY_AMOUNT: '1',
    });
    const { plan_id } = await applyWrite(hq, 'billing_adjust', createCredit(0.1));
    await applyWrite(hq, 'billing_adjust', createCredit(0.2));
    const startedAtMs = Date.parse((await attempts.findAttempt(plan_id))!.startedAt);
    for (const remainingMs of [2 * MINUTE_MS, 1]) {
      setClock(startedAtMs + DAY_MS - remainingMs);
      expect(await hq.expectToolError('billing_adjust', createCredit(0.71))).toContain('with 0.3 in');
    }
    setClock(startedAtMs + DAY_MS);
    expect(await hq.expectToolError('billing_adjust', createCredit(0.81))).toContain('with 0.2 in');
  });

  test("a killed process's attempt blocks its target until its deadline, but not after the clock is set back", async () => {
    const { hq, createCredit, attempts } = await connectWithClient(await createStore());
    const applied = await attempts.findAttempt(
      (await applyWrite(hq, 'billing_adjust', createCredit(1))).plan_id,
    );
    await attempts.claimPlan({ ...applied!, planId: 'killed', outcome: undefined });
    const { plan_id } = await createPlan(hq, 'billing_adjust', createCredit(2));
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('(busy)');
    setClock(Date.now() - DAY_MS);
    expect(await hq.callTool('ops_confirm', { plan_id })).toMatchObject({ status: 'applied' });
  });

  test('failed sign-ins stop counting when they expire, and when the clock is set back', async () => {
    const { store } = await openStorage(await createStore());
    const failures = new SignInFailureRepository(store, 'http://shm', 3 * MINUTE_MS);
    await failures.saveFailureCount(2);
    const [nowMs, counts] = [Date.now(), [] as number[]];
    for (const offsetMs of [0, 4 * MINUTE_MS, -DAY_MS]) {
      setClock(nowMs + offsetMs);
      counts.push(await failures.getFailureCount());
    }
    expect(counts).toEqual([2, 0, 0]);
  });

  test('a cancelled plan leaves nothing in the vault, and an applied one only its backup', async () => {
    const { hq } = await connectWithClient(await createStore());
    const edit = { id: 'greeting', body: 'Bye\n' };
    const { plan_id } = await createPlan(hq, 'template_edit', edit);
    expect(await listVaultKinds(hq)).toEqual(['arguments', 'diff']);
    await hq.callTool('ops_plans', { cancel: plan_id });
    expect(await listVaultKinds(hq)).toEqual([]);
    await applyWrite(hq, 'template_edit', edit);
    expect(await listVaultKinds(hq)).toEqual(['template']);
  });

  test('expired plans with their vault items, and attempts older than 90 days, are purged', async () => {
    const env = await createStore();
    const { hq, createCredit } = await connectWithClient(env);
    await applyWrite(hq, 'billing_adjust', createCredit(1));
    await createPlan(hq, 'template_edit', { id: 'greeting', body: 'Bye\n' });
    setClock(Date.now() + 91 * DAY_MS);
    const later = await connectWithClient(env);
    const { plan_id } = await applyWrite(later.hq, 'billing_adjust', later.createCredit(2));
    const database = await hq.app.get(Store).getDatabase();
    expect([
      await database.selectFrom('hq_plans').select('id').execute(),
      await database.selectFrom('hq_attempts').select('plan_id').execute(),
      await database.selectFrom('hq_attempt_keys').select('plan_id').execute(),
      await listVaultKinds(hq),
    ]).toEqual([[], [{ plan_id }], [{ plan_id }], []]);
  });

  test('repeated cutoffs of one account are stored and counted once', async () => {
    const { hq } = await connectWithClient(await createStore());
    const user_id = sandbox.cases.healthy.panelUserId;
    for (const action of ['disable', 'enable', 'disable', 'enable'])
      await applyWrite(hq, 'subscription_ops', { user_id, action });
    const database = await hq.app.get(Store).getDatabase();
    expect(await database.selectFrom('hq_attempt_keys').select(['kind', 'key']).execute()).toEqual([
      { kind: 'paid_cutoff', key: `remna:account:${user_id}` },
    ]);
  });
});

test('SQLite is opened on first use, and everything in the state directory is private', async () => {
  const { hq } = await connectWithClient(createStateDirectory());
  const directory = hq.env.HQ_MCP_STATE_DIR!;
  await hq.callTool('platform_probe');
  expect(existsSync(join(directory, 'state.sqlite'))).toBe(false);
  await applyWrite(hq, 'template_edit', { id: 'greeting', body: 'Bye\n' });
  const names = readdirSync(directory, { recursive: true, encoding: 'utf8' });
  expect(names).toEqual(
    expect.arrayContaining(['state.sqlite', 'state.sqlite-wal', 'plans/plans.sqlite', 'audit.jsonl']),
  );
  expect(names.filter((name) => statSync(join(directory, name)).mode & 0o077)).toEqual([]);
});
