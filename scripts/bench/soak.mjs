import { setTimeout } from 'node:timers/promises';
import { attemptAsync, medianBy, range } from 'es-toolkit';
import { openSandbox } from './lib/backends.mjs';
import { openHttp, callOrThrow, UNATTENDED } from './lib/clients.mjs';
import { createAppliedPlan } from './lib/plans.mjs';
import { printHeading, formatRatio, printTable } from './lib/report.mjs';

const WORKERS = 4;
const PAUSE_MS = 10;
/** Every fault on every backend, each followed by a phase without faults. */
const PHASES = ['HTTP 500', 'closed socket', 'timeout'].flatMap((fault) =>
  ['shm', 'remna', 'hetzner'].flatMap((system) => [{ system, fault }, {}]),
);

const isComplete = ({ ok, text }) => ok && JSON.parse(text).degraded.length === 0;

export async function runSection({ minutes, ...options }) {
  const sandbox = await openSandbox(options);
  const settings = { ...UNATTENDED, HQ_MCP_UPSTREAM_TIMEOUT_MS: '2000', HTTP_TIMEOUT_MS: '2000' };
  const server = await openHttp({ ...sandbox.metered, ...settings }, { probeMemory: true });
  const listed = (await server.sendRpc('tools/list')).result.tools.map(({ name }) => name);
  const calls = (await sandbox.sendIpcRequest('calls')).filter(
    ({ tool, shm3, args }) => listed.includes(tool) && !shm3 && !args.appliedPlanFor,
  );

  const load = { running: true, sent: 0, complete: 0, incomplete: 0 };
  const workers = range(WORKERS).map(async (worker) => {
    const client = worker % 2 ? server.mcp : server.rest;
    while (load.running) {
      const { tool, args } = calls[load.sent++ % calls.length];
      const isSuccess = args.planFor
        ? !(await attemptAsync(() => createAppliedPlan(client, args.planFor)))[0]
        : isComplete(await client.call(tool, args));
      load[isSuccess ? 'complete' : 'incomplete']++;
      await setTimeout(PAUSE_MS);
    }
  });

  const rows = [];
  for (const [index, { system, fault }] of [{}, {}, ...PHASES].entries()) {
    const phaseMinutes = minutes / (PHASES.length + 2);
    if (system) await sandbox.sendIpcRequest('fail', system, fault);
    await setTimeout(phaseMinutes * 60_000);
    if (system) await sandbox.sendIpcRequest('fail', system, null);
    const { rss, heapUsed, external } = await server.sendIpcRequest('memory');
    rows.push({
      Minute: (index + 1) * phaseMinutes,
      Failing: system && `${system}: ${fault}`,
      'Complete results': load.complete,
      'Degraded or refused': load.incomplete,
      'RSS MB': rss / 2 ** 20,
      'Heap MB': heapUsed / 2 ** 20,
      'Buffers MB': external / 2 ** 20,
    });
    Object.assign(load, { complete: 0, incomplete: 0 });
  }
  load.running = false;
  await Promise.all(workers);
  const { verdict } = await callOrThrow(server.mcp, 'client_diagnose', {
    query: sandbox.cases.healthy.login,
  });

  printHeading(
    'Soak',
    `${sandbox.description}. ${WORKERS} callers cycle through ${calls.length} calls over /mcp and REST. ` +
      `Memory is sampled after a collection. Afterwards, the healthy client's verdict is ${verdict}.`,
  );
  printTable(rows);
  const quarter = rows.length / 4;
  printTable(
    ['RSS MB', 'Heap MB'].map((column) => {
      const [early, late] = [rows.slice(quarter, 2 * quarter), rows.slice(-quarter)].map((part) =>
        medianBy(part, (row) => row[column]),
      );
      return {
        Median: column,
        'Second quarter': early,
        'Last quarter': late,
        Growth: formatRatio(late, early),
      };
    }),
  );
}
