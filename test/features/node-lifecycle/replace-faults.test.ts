import { setTimeout } from 'node:timers/promises';
import { range } from 'es-toolkit';
import { replaceAttempts } from '../../../src/plan/storage/attempt-rows.js';
import { AttemptRepository } from '../../../src/plan/storage/attempt.repository.js';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { Store } from '../../../src/store/store.js';
import { CliProcess } from '../../support/cli.js';
import { connectHq, type Hq, registerCleanup } from '../../support/hq.js';
import { createPlan, UNATTENDED } from '../../support/writes.js';
import { addHostedNode, interceptWrites, NODE_ENV, useLifecycle } from './support.js';

const IS_FULL_SIZE = process.env.HQ_TEST_FULL_SIZE === '1';
const ADDED_RESOURCES = { ip: { ips: 1 }, server: { servers: 1, ips: 1, firewalls: 1 } };
const WRITE_COUNTS = { ip: 8, server: 6 };
/** At full size the first IP is blocked. The second try has six writes, and releasing the first IP is one more. */
const RETRY_WRITE_COUNT = IS_FULL_SIZE ? 6 : 0;
const MODES = ['ip', 'server'] as const;
const TIMINGS = ['before', 'after'] as const;

const WRITES = MODES.flatMap((mode) =>
  range(1, WRITE_COUNTS[mode] + RETRY_WRITE_COUNT + 1).map((writeNumber) => ({ mode, writeNumber })),
);
/** The small size keeps the writes that buy the server, leave the old one without an IP, and move the customers. */
const SAMPLED_WRITES = WRITES.filter(
  ({ mode, writeNumber }) => IS_FULL_SIZE || ['server 3', 'ip 4', 'ip 8'].includes(`${mode} ${writeNumber}`),
);
const KILLS = SAMPLED_WRITES.flatMap((write) => TIMINGS.map((timing) => ({ ...write, timing })));

/** Returns a function that puts the job's steps back as they are stored now. */
async function saveSteps({ app }: Hq, jobId: string) {
  const store = app.get(Store);
  const attempts = await app.get(AttemptRepository).listUnsettledAttempts();
  const items = await (
    await store.getDatabase()
  )
    .selectFrom('hq_job_items')
    .selectAll()
    .where('job_id', '=', jobId)
    .execute();
  return () =>
    store.runTransaction(async (transaction) => {
      await transaction.deleteFrom('hq_job_items').where('job_id', '=', jobId).execute();
      await transaction.insertInto('hq_job_items').values(items).execute();
      await replaceAttempts(transaction, attempts);
    });
}

describe('in one process', () => {
  const lifecycle = useLifecycle();

  async function startReplacement(mode: string) {
    const fixture = addHostedNode(lifecycle.sandbox);
    if (IS_FULL_SIZE) lifecycle.blockAddresses(fixture.newIps[0]);
    const jobId = await lifecycle.startJob('node_replace', { node: fixture.name, mode });
    return { ...fixture, jobId, finalIp: fixture.newIps[IS_FULL_SIZE ? 1 : 0] };
  }

  test.each(SAMPLED_WRITES)(
    'mode=$mode: a refusal of write $writeNumber is compensated',
    async ({ mode, writeNumber }) => {
      const { jobId, oldIp, expectServingOn } = await startReplacement(mode);
      interceptWrites(lifecycle.hq, ({ number, forward, refuse }) =>
        number === writeNumber ? refuse() : forward(),
      );
      const job = await lifecycle.finishJob(jobId);
      expect([job.status, job.reason.code, job.sequence.paid_resources]).toEqual([
        'failed',
        'step_failed',
        [],
      ]);
      expectServingOn(oldIp);
    },
  );

  test.each(KILLS)(
    'mode=$mode: the job completes from what a process stored $timing write $writeNumber arrived',
    async ({ mode, writeNumber, timing }) => {
      const { hq } = lifecycle;
      const { jobId, finalIp, expectServingOn } = await startReplacement(mode);
      const kill = new AbortController();
      let restoreSteps: (() => Promise<void>) | undefined;
      const countWrites = interceptWrites(hq, async ({ number, forward, refuse }) => {
        if (number !== writeNumber) return forward();
        restoreSteps = await saveSteps(hq, jobId);
        kill.abort();
        return timing === 'before' ? refuse() : forward();
      });
      while (!kill.signal.aborted) {
        expect((await lifecycle.runSlice(jobId, kill.signal)).isDone).toBe(false);
        if (!kill.signal.aborted) lifecycle.advanceTime(45_000);
      }
      await restoreSteps!();

      expect((await lifecycle.finishJob(jobId)).status).toBe('completed');
      expectServingOn(finalIp, ADDED_RESOURCES[mode]);
      expect(countWrites()).toBe(
        WRITE_COUNTS[mode] + (IS_FULL_SIZE ? RETRY_WRITE_COUNT + 1 : 0) + Number(timing === 'before'),
      );
      expect(await hq.app.get(AttemptRepository).countUnsettledAttempts()).toBe(0);
    },
  );

  test('when every response is lost, nothing is bought twice', async () => {
    const { hetzner } = lifecycle.sandbox;
    const { jobId, finalIp, expectServingOn } = await startReplacement('server');
    interceptWrites(lifecycle.hq, async ({ forward }) => {
      await forward();
      hetzner.actions.finishAll();
      return undefined;
    });
    expect((await lifecycle.finishJob(jobId)).status).toBe('completed');
    expectServingOn(finalIp, ADDED_RESOURCES.server);
  });

  test('an action that Hetzner accepts and then fails is compensated', async () => {
    const { jobId, oldIp, expectServingOn } = await startReplacement('ip');
    interceptWrites(lifecycle.hq, ({ number, forward }) => {
      if (number === 4) lifecycle.sandbox.hetzner.actions.failNextAction();
      return forward();
    });
    expect((await lifecycle.finishJob(jobId)).reason.message).toContain('Assign the IP');
    expectServingOn(oldIp);
  });

  test('a server that ignores the shutdown keeps its IP', async () => {
    const { sandbox, env } = lifecycle;
    const { name, oldIp, expectServingOn } = addHostedNode(sandbox);
    sandbox.hetzner.readsBeforeOff = Infinity;
    registerCleanup({ close: () => (sandbox.hetzner.readsBeforeOff = 1) });
    const hq = await connectHq({ ...env, ACTION_POLL_TIMEOUT_MS: '50' });
    const job = await lifecycle.runJob('node_replace', { node: name, mode: 'ip' }, hq);
    expect(job.reason.message).toContain('Shut down the server');
    expectServingOn(oldIp);
  });
});

/** The worker is killed at the first arrival of each write, and a new one continues once the old leases have expired. */
async function replaceUnderKills(mode: (typeof MODES)[number], timing: (typeof TIMINGS)[number]) {
  const sandbox = registerCleanup(await startSandbox({ clients: 0 }));
  const { name, newIps, expectServingOn } = addHostedNode(sandbox);
  sandbox.hetzner.actions.pollsToFinish = 0;
  const hq = await connectHq({
    ...sandbox.env,
    ...UNATTENDED,
    ...NODE_ENV,
    ACTION_POLL_INTERVAL_MS: '200',
    HQ_MCP_CALL_TIMEOUT_MS: '15000',
  });
  const { plan_id } = await createPlan(hq, 'node_replace', { node: name, mode });
  await hq.callTool('ops_confirm', { plan_id });
  let worker = new CliProcess(['worker'], hq.env);
  const killedWrites = new Set<string>();
  const countWrites = interceptWrites(hq, async ({ request: { source }, forward }) => {
    if (killedWrites.has(source)) return forward();
    killedWrites.add(source);
    worker.child.kill('SIGKILL');
    worker = new CliProcess(['worker'], hq.env);
    return timing === 'after' ? forward() : undefined;
  });

  let job: any;
  do {
    await setTimeout(1000);
    job = await hq.callTool('job_status', { job_id: plan_id });
  } while (job.status === 'queued' || job.status === 'running');
  expect([job.status, killedWrites.size, countWrites()]).toEqual([
    'completed',
    WRITE_COUNTS[mode],
    WRITE_COUNTS[mode] * (timing === 'after' ? 1 : 2),
  ]);
  expectServingOn(newIps[0], ADDED_RESOURCES[mode]);
}

(IS_FULL_SIZE ? test : test.skip)(
  'a replacement completes although its worker gets SIGKILL at every write',
  async () => {
    await Promise.all(MODES.flatMap((mode) => TIMINGS.map((timing) => replaceUnderKills(mode, timing))));
  },
  1_200_000,
);
