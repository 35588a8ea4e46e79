import { countBy, identity, range, uniq } from 'es-toolkit';
import PQueue from 'p-queue';
import { runCli } from '../support/cli.js';
import { registerCleanup, type Env, startTaps } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { waitUntil } from '../support/wait-until.js';
import { UNATTENDED } from '../support/writes.js';
import { describeWithCluster, runQuery } from './cluster.js';
import { type ReplicaClient, startReplicaSet, startReplica } from './replica-set.js';

const PAYMENT = 'PUT /admin/user/payment';
const LONG_TIMEOUT_MS = 240_000;
const RAISED_LIMITS = { HQ_MCP_BUDGET_LIMIT: '1000000', HQ_MCP_UPSTREAM_TIMEOUT_MS: '60000' };

const countOutcomes = (outcomes: string[]) => countBy(outcomes, identity);

function mapConcurrently<T, R>(concurrency: number, items: T[], mapItem: (item: T) => Promise<R>) {
  return new PQueue({ concurrency }).addAll(items.map((item) => () => mapItem(item)));
}

describeWithCluster('three replicas on one database', (cluster) => {
  const sandbox = useSandbox();

  async function setUpReplicas(settings: Env = {}) {
    const backends = await startTaps({
      ...sandbox.env,
      ...UNATTENDED,
      ...RAISED_LIMITS,
      ...(await cluster.createDatabase()),
      ...settings,
    });
    registerCleanup({ close: () => backends.closeTaps() });
    const env: Env = { ...backends.env, HQ_MCP_STATE_DIR: undefined };
    const replicaSet = await startReplicaSet(env);
    const scenario = new Scenario(sandbox.env);
    const createCredit = (user_id: number, amount = 10) => ({
      user_id,
      kind: 'balance',
      amount,
      comment: 'goodwill',
    });

    async function planCredit(
      userId: number,
      amount?: number,
      client: ReplicaClient = replicaSet.proxy,
    ): Promise<string> {
      const answer = await client.callTool('billing_adjust', createCredit(userId, amount));
      expect(answer).toMatchObject({ data: { status: 'plan' } });
      return answer.data.plan_id;
    }

    /** A plan to pay a client of its own, so that a second payment to anyone is a double write. */
    async function createPlan(client?: ReplicaClient) {
      const { userId } = await scenario.createClient();
      return { userId, id: await planCredit(userId, undefined, client) };
    }

    /** Stops the client's next payment on its way, until `proceed`. */
    function pausePayment(userId: number, when: 'before it arrives' | 'after it arrives') {
      const [reached, proceed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
      backends.shm.interceptSource(PAYMENT, async ({ body }, pass) => {
        if (JSON.parse(body).user_id !== userId) return pass();
        backends.shm.interceptor = undefined;
        const answer = when === 'after it arrives' ? await pass() : undefined;
        reached.resolve();
        await proceed.promise;
        return answer ?? pass();
      });
      return { reached: reached.promise, proceed: proceed.resolve };
    }

    /** For each plan, the outcomes in the exported journal, without its refusals. */
    async function getPlanHistories(plans: { id: string }[]) {
      const { stdout } = await runCli(['journal', 'export'], env);
      const records = stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      const steps = records.filter(({ outcome }) => outcome !== 'rejected');
      return plans.map(({ id }) =>
        steps
          .filter(({ plan_id }) => plan_id === id)
          .map(({ outcome }) => outcome)
          .join(' '),
      );
    }

    const listPaidUserIds = (): number[] =>
      backends.shm.listRequests(PAYMENT).map(({ body }) => JSON.parse(body).user_id);

    async function expectEachAppliedOnce(plans: { id: string; userId: number }[]) {
      expect(listPaidUserIds().sort((a, b) => a - b)).toEqual(
        plans.map(({ userId }) => userId).sort((a, b) => a - b),
      );
      expect(countOutcomes(await getPlanHistories(plans))).toEqual({
        'planned applying applied': plans.length,
      });
      expect((await replicaSet.proxy.callTool('ops_audit', { limit: 1 })).data.unclosed).toEqual([]);
    }

    const createPlans = (count: number) => mapConcurrently(6, range(count), () => createPlan());
    return {
      ...replicaSet,
      env,
      planCredit,
      createPlan,
      createPlans,
      pausePayment,
      getPlanHistories,
      listPaidUserIds,
      expectEachAppliedOnce,
    };
  }

  test('a plan made on one is confirmed on another, and is used up on the third', async () => {
    const { replicas, createPlan, expectEachAppliedOnce } = await setUpReplicas();
    const plan = await createPlan(replicas[0]);
    expect([await replicas[1].confirmPlan(plan.id), await replicas[2].confirmPlan(plan.id)]).toEqual([
      'applied',
      'plan_used',
    ]);
    await expectEachAppliedOnce([plan]);
  });

  test(
    '200 plans with 20 competing confirmations each give exactly 200 writes',
    async () => {
      const { proxy, createPlans, expectEachAppliedOnce } = await setUpReplicas();
      const plans = await createPlans(200);
      const outcomes = await mapConcurrently(3, plans, ({ id }) =>
        Promise.all(range(20).map(() => proxy.confirmPlan(id))),
      );
      expect(countOutcomes(outcomes.flat())).toEqual({ applied: 200, plan_used: 3800 });
      await expectEachAppliedOnce(plans);
    },
    LONG_TIMEOUT_MS,
  );

  test('the daily cap holds across replicas', async () => {
    const { proxy, createPlans, listPaidUserIds } = await setUpReplicas({ HQ_MCP_MAX_DAILY_AMOUNT: '75' });
    const outcomes = await Promise.all((await createPlans(24)).map(({ id }) => proxy.confirmPlan(id)));
    expect([countOutcomes(outcomes), listPaidUserIds().length]).toEqual([
      { applied: 7, cap_exceeded: 17 },
      7,
    ]);
  });

  test.each([
    ['before it arrives', 'none'],
    ['after it arrives', 'whole'],
  ] as const)('a replica killed with its write paused %s repeats no write', async (when, effect) => {
    const { replicas, createPlan, pausePayment, getPlanHistories, listPaidUserIds } = await setUpReplicas();
    const [killed, surviving] = replicas;
    const plan = await createPlan();
    const { reached } = pausePayment(plan.userId, when);
    const first = killed.confirmPlan(plan.id);
    await reached;
    killed.cliProcess.child.kill('SIGKILL');

    expect([await first, await surviving.confirmPlan(plan.id), listPaidUserIds()]).toEqual([
      'dropped',
      'plan_used',
      [plan.userId],
    ]);
    expect(await getPlanHistories([plan])).toEqual(['planned applying']);
    expect((await surviving.callTool('ops_audit', {})).data.unclosed).toMatchObject([
      { plan_id: plan.id, backend: { effect } },
    ]);
  });

  test('a lost lock lets no other write in, and the outcome is journalled after a database restart', async () => {
    const { replicas, env, planCredit, createPlan, pausePayment, expectEachAppliedOnce } =
      await setUpReplicas();
    const [writer, competitor] = replicas;
    const plan = await createPlan();
    const [equal, different] = [await planCredit(plan.userId), await planCredit(plan.userId, 20)];
    const { reached, proceed } = pausePayment(plan.userId, 'before it arrives');
    const first = writer.confirmPlan(plan.id);
    await reached;

    await runQuery(env.HQ_MCP_DATABASE_URL!, 'DELETE FROM hq_locks');
    await waitUntil(async () => (await competitor.callTool('ops_plans', {})).outcome === 'ok');
    expect(await Promise.all([plan.id, equal, different].map(competitor.confirmPlan))).toEqual([
      'plan_used',
      'busy',
      'busy',
    ]);

    await cluster.stop();
    proceed();
    await writer.cliProcess.waitForOutput(/"outcome":"applied"/);
    await cluster.start();
    expect([await first, await competitor.confirmPlan(different)]).toEqual(['applied', 'state_changed']);
    await expectEachAppliedOnce([plan]);
  });

  test(
    'database restarts under load repeat no write and lose no journal record',
    async () => {
      const { proxy, createPlans, getPlanHistories, listPaidUserIds } = await setUpReplicas();
      const plans = await createPlans(60);
      const allOutcomes: string[] = [];
      const confirming = mapConcurrently(6, plans, ({ id }) =>
        waitUntil(async () => {
          const outcomes = await Promise.all(range(3).map(() => proxy.confirmPlan(id)));
          allOutcomes.push(...outcomes);
          return outcomes.includes('applied');
        }),
      );
      const restarting = mapConcurrently(1, [10, 25, 40], async (writes) => {
        await waitUntil(() => listPaidUserIds().length >= writes);
        await cluster.restart();
      });
      await Promise.all([confirming, restarting]);

      expect(['applied', 'plan_used', 'store_unavailable']).toEqual(
        expect.arrayContaining(uniq(allOutcomes)),
      );
      expect([
        countOutcomes(allOutcomes).applied,
        listPaidUserIds().length,
        uniq(listPaidUserIds()).length,
      ]).toEqual([60, 60, 60]);
      // An attempt whose `applying` record was stored but not acknowledged sends nothing, and is made again.
      for (const history of await getPlanHistories(plans))
        expect(history).toMatch(/^planned (applying )+applied$/);
      expect((await proxy.callTool('ops_audit', { limit: 1 })).data.unclosed).toEqual([]);
    },
    LONG_TIMEOUT_MS,
  );

  test(
    'a rolling restart under load drops no accepted call',
    async () => {
      const { replicas, inService, proxy, env, createPlan, pausePayment, expectEachAppliedOnce } =
        await setUpReplicas({
          HQ_MCP_DRAIN_DELAY_MS: '2000',
          HQ_MCP_MAX_DAILY_USERS: '10000',
        });
      const plans: Awaited<ReturnType<typeof createPlan>>[] = [];
      const outcomes: string[] = [];
      const rolled = new AbortController();
      const load = mapConcurrently(4, range(2000), async () => {
        if (rolled.signal.aborted) return;
        const plan = await createPlan();
        plans.push(plan);
        outcomes.push(await proxy.confirmPlan(plan.id));
      });

      const rolling = mapConcurrently(1, replicas, async (old) => {
        const plan = await createPlan();
        plans.push(plan);
        const { reached, proceed } = pausePayment(plan.userId, 'before it arrives');
        const inFlight = old.confirmPlan(plan.id);
        await reached;
        old.cliProcess.child.kill('SIGTERM');
        await waitUntil(async () => (await old.getReadiness()) !== 200);
        inService.delete(old);
        await waitUntil(async () => (await old.getReadiness()) === undefined);
        proceed();
        expect([await inFlight, await old.cliProcess.exited]).toEqual(['applied', 0]);
        inService.add(await startReplica(env));
      });
      await Promise.all([load, rolling.finally(() => rolled.abort())]);

      expect(uniq(outcomes)).toEqual(['applied']);
      await expectEachAppliedOnce(plans);
    },
    LONG_TIMEOUT_MS,
  );
});
