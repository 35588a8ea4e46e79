import { resolve } from 'node:path';
import { medianBy, pick } from 'es-toolkit';
import { openSystems } from './lib/backends.mjs';
import { callOrThrow, openStdio, UNLIMITED } from './lib/clients.mjs';
import { measureTime, runRepeatedly } from './lib/measure.mjs';
import { createTemporaryDirectory } from './lib/processes.mjs';
import { formatRatio, printHeading, printTable } from './lib/report.mjs';

const CONCURRENT_REPORTS = 20;
/** The product's calls are short, so their median is always taken from at least this many. */
const MIN_PRODUCT_RUNS = 5;
const DATABASE_ROLES = pick(process.env, ['HQ_MCP_MYSQL_URL', 'HQ_MCP_POSTGRES_URL']);
/** So that the first load is measured in one call. */
const LOAD_TIMEOUT = { HQ_MCP_CALL_TIMEOUT_MS: '600000' };

/** Whole calendar months, of which the last is `monthsAgo` before the last complete one. */
function getMonthRange(monthCount, monthsAgo) {
  const end = Temporal.Now.plainDateISO().with({ day: 1 }).subtract({ months: monthsAgo });
  return { from: end.subtract({ months: monthCount }).toString(), to: end.subtract({ days: 1 }).toString() };
}

/** Each round of a report asks for another period, so that no stored result can answer it. */
const WORKLOADS = [
  {
    name: 'A month',
    tool: 'business_report',
    getArguments: (round) => getMonthRange(1, round % 5),
    target: '50x',
  },
  {
    name: 'A year',
    tool: 'business_report',
    getArguments: (round) => getMonthRange(12, round % 5),
    target: 'twice a month',
  },
  { name: '3 days', tool: 'clients_expiring', getArguments: () => ({ days: 3 }), target: '15x' },
  { name: '', tool: 'ops_digest', getArguments: () => ({}), target: '15x' },
  {
    name: 'Expiring in 3 days',
    tool: 'segment_create',
    getArguments: () => ({ filter: { expiring_within_days: 3 } }),
    target: 'as clients_expiring',
  },
];

const isComplete = ({ degraded }) => degraded.length === 0;

async function measureCalls(server, { tool, getArguments }, runs) {
  const calls = await runRepeatedly(runs, async (round) => {
    const cpuBeforeMs = server.getCpuTimeMs();
    const call = await measureTime(() => callOrThrow(server, tool, getArguments(round)));
    return { ...call, cpuMs: server.getCpuTimeMs() - cpuBeforeMs };
  });
  return {
    ms: medianBy(calls, ({ ms }) => ms),
    cpuMs: medianBy(calls, ({ cpuMs }) => cpuMs),
    complete: calls.every(({ value }) => isComplete(value)),
  };
}

/** Starts a server with an empty read model, and asks it for `reportCount` different months at once. */
async function measureFirstReports(systems, reportCount) {
  const env = {
    ...systems.metered,
    ...DATABASE_ROLES,
    ...UNLIMITED,
    ...LOAD_TIMEOUT,
    HQ_MCP_MODE: 'rw',
    HQ_MCP_STATE_DIR: createTemporaryDirectory(),
  };
  const server = await openStdio(env);
  return { server, env, row: await measureConcurrentReports(systems, server, reportCount, 'Empty') };
}

async function measureConcurrentReports(systems, server, reportCount, state) {
  const callReport = (_, index) => callOrThrow(server, 'business_report', getMonthRange(1, index));
  const { value, requests } = await systems.recordRequests(() =>
    measureTime(() => Promise.all(Array.from({ length: reportCount }, callReport))),
  );
  return {
    'Read model': state,
    Reports: reportCount,
    Complete: value.value.filter(isComplete).length,
    Ms: value.ms,
    Requests: requests.length,
    'Peak RSS MB': server.getPeakRssMb(),
  };
}

async function compareWorkloads(product, baseline, runs) {
  const listToolNames = async (server) => (await server?.list())?.map(({ name }) => name) ?? [];
  const [productTools, baselineTools] = [await listToolNames(product), await listToolNames(baseline)];
  const rows = [];
  for (const workload of WORKLOADS.filter(({ tool }) => productTools.includes(tool))) {
    // Loads the tables that only this tool reads.
    await callOrThrow(product, workload.tool, workload.getArguments(MIN_PRODUCT_RUNS - 1));
    const current = await measureCalls(product, workload, Math.max(runs, MIN_PRODUCT_RUNS));
    const old = baselineTools.includes(workload.tool) ? await measureCalls(baseline, workload, runs) : null;
    rows.push({
      Tool: `\`${workload.tool}\``,
      Work: workload.name,
      'Median ms': current.ms,
      'CPU ms': current.cpuMs,
      Complete: current.complete,
      'Baseline ms': old?.ms,
      'Baseline complete': old?.complete,
      Faster: old && formatRatio(old.ms, current.ms),
      Target: workload.target,
    });
  }
  return rows;
}

export async function runSection({ runs = 3, baseline: baselinePath, ...options }) {
  const systems = await openSystems(options);
  const source = DATABASE_ROLES.HQ_MCP_MYSQL_URL ? 'the database roles' : 'the APIs';
  printHeading(
    'Reports',
    `${systems.description}, loaded through ${source}. Only the product goes through a proxy.`,
  );

  const concurrent = await measureFirstReports(systems, CONCURRENT_REPORTS);
  const warmRow = await measureConcurrentReports(systems, concurrent.server, CONCURRENT_REPORTS, 'Warm');
  await concurrent.server.close();
  const restarted = await openStdio(concurrent.env);
  const restartedRow = await measureConcurrentReports(systems, restarted, 1, 'Loaded, in a new process');
  await restarted.close();
  const single = await measureFirstReports(systems, 1);
  printTable(
    [single.row, concurrent.row, warmRow, restartedRow],
    `Target for ${CONCURRENT_REPORTS} reports: all complete, 1.2 times the requests of one, under 400 MB. The call timeout is raised for the first load.`,
  );

  const baseline = baselinePath && (await openStdio({ ...systems.env, ...UNLIMITED }, resolve(baselinePath)));
  // Its login and time zone are cached by the first call, as the product's are.
  if (baseline) await callOrThrow(baseline, 'payment_find', { date: '2000-01-01' });
  printTable(
    await compareWorkloads(single.server, baseline, runs),
    'Warm. Each report is for another period.',
  );
}
