import { hash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { mapAsync, median, omit } from 'es-toolkit';
import pRetry from 'p-retry';
import { Pool } from 'undici';
import { openSandbox } from './lib/backends.mjs';
import { callOrThrow, openHttp, UNLIMITED } from './lib/clients.mjs';
import { measureTime, runRepeatedly } from './lib/measure.mjs';
import { createTemporaryDirectory } from './lib/processes.mjs';
import { formatRatio, printHeading, printTable } from './lib/report.mjs';

const APPROVER_TOKEN = 'example-approver-token-0000000000';
/** A job's share of the default HQ_MCP_UPSTREAM_CONCURRENCY. */
const JOB_CONCURRENCY = 3;
const COMPARED_ITEMS = 2000;
/** What a real SHM takes to queue a free period. Without latency, only CPU time would be compared. */
const SHM_WRITE_MS = 12;
const MAX_FILTER_IDS = 10_000;
/** About three quarters as many services as clients are eligible for free days. */
const CLIENTS_PER_ITEM = 1.35;

async function openServer(env) {
  const callersFile = join(createTemporaryDirectory(), 'callers.json');
  const approver = {
    name: 'approver',
    profile: 'human',
    may_approve: true,
    token_sha256: hash('sha256', APPROVER_TOKEN),
  };
  writeFileSync(callersFile, JSON.stringify({ callers: [approver] }));
  const limits = { ...UNLIMITED, HQ_MCP_MAX_JOB_AMOUNT: '1000000000' };
  const server = await openHttp({ ...env, ...limits, HQ_MCP_MODE: 'rw', HQ_MCP_CALLERS_FILE: callersFile });
  return { ...server, url: /ready: url=(\S+)/.exec(server.log())[1] };
}

async function waitWhile(server, job_id, statuses, onPoll = async () => {}) {
  for (;;) {
    const job = await callOrThrow(server.mcp, 'job_status', { job_id });
    if (!statuses.includes(job.status)) return job;
    await onPoll();
    await setTimeout(1000);
  }
}

async function planGrant(server, filter, days) {
  const { segment_id } = await pRetry(() => callOrThrow(server.mcp, 'segment_create', { filter }), {
    shouldRetry: ({ error }) => error.message.includes('still loading'),
    factor: 1,
  });
  const args = { tool: 'service_grant_days', arguments: { days }, segment_id };
  const { plan_id, job_id = plan_id } = await callOrThrow(server.mcp, 'job_create', args);
  await waitWhile(server, job_id, ['assessing']);
  return job_id;
}

async function runJob(server, plan_id, onPoll) {
  const headers = { authorization: `Bearer ${APPROVER_TOKEN}` };
  await fetch(`${server.url}/v1/approvals/${plan_id}/approve`, { method: 'POST', headers });
  await callOrThrow(server.mcp, 'ops_confirm', { plan_id });
  const job = await waitWhile(server, plan_id, ['queued', 'running'], onPoll);
  if (job.status !== 'completed') throw new Error(`The job did not complete: ${JSON.stringify(job)}`);
  return { itemCount: job.total, seconds: (Date.parse(job.finished_at) - Date.parse(job.started_at)) / 1000 };
}

/** Replays the requests of a job, with no store and no ordering between them. */
async function compareWithBareRequests(sandbox, itemCount) {
  const server = await openServer(sandbox.metered);
  const user_service_ids = await sandbox.sendIpcRequest('listActiveServiceIds', itemCount);
  const planId = await planGrant(server, { user_service_ids }, 1);
  const { value: job, requests } = await sandbox.recordRequests(() => runJob(server, planId), {
    keepRequests: true,
  });
  await server.close();
  const pool = new Pool(new URL(sandbox.metered.SHM_BASE_URL).origin);
  const shmRequests = requests.filter(({ system }) => system === 'shm');
  const sendRequest = async ({ method, url, headers, requestBody }) => {
    const request = {
      method,
      path: url,
      headers: omit(headers, ['connection', 'content-length']),
      body: requestBody || undefined,
    };
    await (await pool.request(request)).body.text();
  };
  const { ms } = await measureTime(() =>
    mapAsync(shmRequests, sendRequest, { concurrency: JOB_CONCURRENCY }),
  );
  await pool.close();
  return {
    Items: job.itemCount,
    Requests: shmRequests.length,
    'Job, items/s': job.itemCount / job.seconds,
    'Bare, items/s': (1000 * job.itemCount) / ms,
    'Job to bare': formatRatio(ms / 1000, job.seconds),
  };
}

/** Each size has its own `days`, so that no member is a duplicate of an earlier job's. */
async function measureSize(sandbox, size, days) {
  const server = await openServer(sandbox.env);
  const diagnoseClient = async () =>
    (
      await measureTime(() =>
        callOrThrow(server.mcp, 'client_diagnose', { query: String(sandbox.cases.healthy.userId) }),
      )
    ).ms;
  const quietMs = median(await runRepeatedly(15, diagnoseClient));
  const filter =
    size <= MAX_FILTER_IDS
      ? { user_service_ids: await sandbox.sendIpcRequest('listActiveServiceIds', size) }
      : { service_status: ['ACTIVE'] };
  const planning = await measureTime(() => planGrant(server, filter, days));
  const planRssMb = server.getPeakRssMb();
  const startCpuMs = server.getCpuMs();
  const busyTimes = [];
  const { itemCount, seconds } = await runJob(server, planning.value, async () =>
    busyTimes.push(await diagnoseClient()),
  );
  const cpuMs = startCpuMs && server.getCpuMs() - startCpuMs;
  const peakRssMb = server.getPeakRssMb();
  await server.close();
  return {
    Items: itemCount,
    'Segment and plan, s': planning.ms / 1000,
    'Run, s': seconds,
    'Items/s': itemCount / seconds,
    'CPU ms per item': cpuMs && cpuMs / itemCount,
    'Peak RSS at the plan, MB': planRssMb,
    'Peak RSS, MB': peakRssMb,
    'client_diagnose quiet, ms': quietMs,
    'During the job, ms': median(busyTimes),
  };
}

export async function runSection({ items: sizes, seed, latencyMs }) {
  const itemCount = Math.min(COMPARED_ITEMS, ...sizes);
  const slowSandbox = await openSandbox({
    clients: Math.ceil(CLIENTS_PER_ITEM * itemCount),
    seed,
    latencyMs: latencyMs || SHM_WRITE_MS,
  });
  printHeading(
    'Jobs',
    `service_grant_days on SQLite; above ${MAX_FILTER_IDS} items, for every active service. ` +
      'Targets: 0.7x the bare rate, a constant rate, under 300 MB, and client_diagnose within twice its quiet time.',
  );
  printTable([await compareWithBareRequests(slowSandbox, itemCount)], `${slowSandbox.description}:`);
  await slowSandbox.close();

  const sandbox = await openSandbox({
    clients: Math.ceil(CLIENTS_PER_ITEM * Math.max(...sizes)),
    seed,
    latencyMs,
  });
  const rows = [];
  for (const [index, size] of sizes.entries()) rows.push(await measureSize(sandbox, size, index + 2));
  printTable(rows, `${sandbox.description}:`);
}
