import { hash } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { range, sum } from 'es-toolkit';
import { startSandbox, type Sandbox } from '../../src/sandbox/sandbox.js';
import { describeWithCluster, runQuery } from '../store/cluster.js';
import { PGBOUNCER, startPgBouncer } from '../store/pgbouncer.js';
import { CliProcess, runCliInProcess } from '../support/cli.js';
import { connectHq, type Env, type Hq } from '../support/hq.js';
import {
  connectWithJobRunner,
  countFreePeriods,
  listRenewingServices,
  planJob,
  startJobRunner,
  timeOutLeases,
  toServiceFilter,
  waitForJob,
} from '../support/jobs.js';
import { waitUntil } from '../support/wait-until.js';
import { UNATTENDED } from '../support/writes.js';

const IS_FULL_SIZE = process.env.HQ_TEST_FULL_SIZE === '1';
const ITEM_COUNT = IS_FULL_SIZE ? 5000 : 60;
const WORKER_COUNT = IS_FULL_SIZE ? 3 : 1;
/** Kills of one worker, which may be idle, and of all workers, which always interrupt a batch. */
const [SINGLE_KILL_COUNT, TOTAL_KILL_COUNT] = IS_FULL_SIZE ? [9, 2] : [0, 1];
const SEED = Number(process.env.HQ_TEST_SEED ?? 14);
const TIMEOUT_MS = 1_200_000;
const ENV = {
  ...UNATTENDED,
  HQ_MCP_MAX_BULK_USERS: '10000',
  HQ_MCP_MAX_DAILY_USERS: '10000',
  HQ_MCP_MAX_OP_AMOUNT: '100000',
  HQ_MCP_MAX_DAILY_AMOUNT: '100000',
  HQ_MCP_CALL_TIMEOUT_MS: '600000',
};

let sandbox: Sandbox;
let services: any[];
beforeAll(async () => {
  sandbox = await startSandbox({ clients: 100 + 2.5 * ITEM_COUNT });
  services = listRenewingServices(sandbox, ITEM_COUNT);
}, TIMEOUT_MS);
afterAll(() => sandbox.close());

async function startGrantJob(hq: Hq, days: number, members = services) {
  // With allow_duplicate, nothing but the claim prevents a second grant.
  const plan = await planJob(
    hq,
    'service_grant_days',
    { days, allow_duplicate: true },
    toServiceFilter(members),
  );
  expect(plan.job.steps[0].included).toBe(members.length);
  return hq.callTool('ops_confirm', { plan_id: plan.plan_id });
}

async function listUnknownServiceIds(hq: Hq, job_id: string) {
  const ids = new Set<number>();
  for (let offset = 0; offset !== null;) {
    const { items } = await hq.callTool('job_status', { job_id, items: 'unknown', offset });
    for (const { user_service_id } of items.data) ids.add(user_service_id);
    offset = items.next_offset;
  }
  return ids;
}

/** The connected process runs no job. Random workers are killed, and replaced, as random writes arrive. */
async function expectAtMostOnce(env: Env, days: number) {
  const hq = await connectHq({ ...sandbox.env, ...ENV, ...env });
  const { job_id } = await startGrantJob(hq, days);
  const workers = range(WORKER_COUNT).map(() => new CliProcess(['worker'], hq.env));
  const replaceWorker = async (index: number) => {
    workers[index].child.kill('SIGKILL');
    await workers[index].exited;
    if (!IS_FULL_SIZE) await timeOutLeases(hq);
    workers[index] = new CliProcess(['worker'], hq.env);
  };
  const sampleWriteNumbers = (count: number, seed: number) =>
    new Set(
      range(count).map(
        (index) => 6 + (hash('sha256', `${seed} ${index}`, 'buffer').readUInt32BE() % (0.6 * ITEM_COUNT)),
      ),
    );
  const totalKillNumbers = sampleWriteNumbers(TOTAL_KILL_COUNT, SEED);
  const killNumbers = totalKillNumbers.union(sampleWriteNumbers(SINGLE_KILL_COUNT, SEED + 2));
  const dropNumbers = sampleWriteNumbers(ITEM_COUNT / 20, SEED + 1);
  let writeCount = 0;
  hq.shm.interceptor = async ({ method }, next) => {
    if (method === 'GET') return next();
    const writeNumber = ++writeCount;
    if (totalKillNumbers.has(writeNumber)) await Promise.all(range(WORKER_COUNT).map(replaceWorker));
    else if (killNumbers.has(writeNumber)) await replaceWorker(writeNumber % WORKER_COUNT);
    const response = await next();
    return dropNumbers.has(writeNumber) ? undefined : response;
  };

  let job: any;
  do {
    await setTimeout(250);
    job = await hq.callTool('job_status', { job_id });
  } while (job.status === 'queued' || job.status === 'running');

  expect(job.status).toMatch(/^completed/);
  expect(writeCount).toBeGreaterThan(Math.max(...killNumbers));
  const unknownIds = await listUnknownServiceIds(hq, job_id);
  const periodCounts = countFreePeriods(sandbox, services, days);
  expect(periodCounts).toEqual(
    services.map(({ user_service_id }) => (unknownIds.has(user_service_id) ? 0 : 1)),
  );
  expect([job.counts.applied, job.counts.applied + unknownIds.size]).toEqual([sum(periodCounts), ITEM_COUNT]);
  expect(unknownIds.size).toBeLessThanOrEqual(40 * killNumbers.size);
}

test(
  'on SQLite, each item is applied at most once although workers are killed and responses are lost',
  () => expectAtMostOnce({}, 1),
  TIMEOUT_MS,
);

describeWithCluster('jobs on PostgreSQL', (cluster) => {
  // The engine's lease makes each recovery take 30 seconds here.
  (IS_FULL_SIZE ? test : test.skip)(
    'each item is applied at most once although workers are killed and responses are lost',
    async () => expectAtMostOnce(await cluster.createDatabase(), 2),
    TIMEOUT_MS,
  );

  test('in a rolling update through PgBouncer, another process finishes the job and no item is unknown', async () => {
    const database = await cluster.createDatabase();
    if (PGBOUNCER) database.HQ_MCP_DATABASE_URL = await startPgBouncer(database.HQ_MCP_DATABASE_URL);
    const hq = await connectHq({ ...sandbox.env, ...ENV, ...database });
    const members = services.slice(0, 20);
    const started = await startGrantJob(hq, 3, members);
    const worker = new CliProcess(['worker'], hq.env);
    hq.shm.interceptor = (request, next) => {
      if (hq.shm.writes[6] === request) worker.child.kill('SIGTERM');
      return next();
    };
    expect([await worker.exited, worker.stdout]).toEqual([0, '']);

    startJobRunner(hq);
    expect((await waitForJob(hq, started)).counts).toEqual({ applied: 20 });
    expect(countFreePeriods(sandbox, members, 3)).toEqual(Array(20).fill(1));
  });

  test('a job runs for a role that may create tables but no schema', async () => {
    const database = await cluster.createDatabase();
    const url = database.HQ_MCP_DATABASE_URL;
    await runQuery(url, `REVOKE CREATE ON DATABASE ${new URL(url).pathname.slice(1)} FROM hq`);
    await expect(runQuery(url, 'CREATE SCHEMA denied')).rejects.toThrow('permission denied');
    const hq = await connectWithJobRunner({ ...sandbox.env, ...ENV, ...database });
    const members = services.slice(0, 2);
    await waitForJob(hq, await startGrantJob(hq, 5, members));
    expect(countFreePeriods(sandbox, members, 5)).toEqual([1, 1]);
  });

  test('a queued job runs after `state copy`', async () => {
    const source = await connectHq({ ...sandbox.env, ...ENV });
    const members = services.slice(0, 3);
    const started = await startGrantJob(source, 4, members);
    const env = { ...source.env, ...(await cluster.createDatabase()) };
    expect(await runCliInProcess(['state', 'copy'], env)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('hq_job_items: 3'),
    });

    new CliProcess(['worker'], env);
    await waitUntil(() => sum(countFreePeriods(sandbox, members, 4)) === 3);
    expect(await runCliInProcess(['jobs', started.job_id], env)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('3/3 completed'),
    });
  });
});
