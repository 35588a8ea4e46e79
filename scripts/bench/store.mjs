import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { medianBy, sumBy } from 'es-toolkit';
import { openSandbox } from './lib/backends.mjs';
import { MAIN, openStdio, callOrThrow, UNLIMITED } from './lib/clients.mjs';
import { extendJournal } from './lib/long-journal.mjs';
import { cloneAttempts } from './lib/many-attempts.mjs';
import { runInterleaved, runRepeatedly, measureTime } from './lib/measure.mjs';
import { startNode, createTemporaryDirectory } from './lib/processes.mjs';
import { printHeading, printTable } from './lib/report.mjs';

const WARM_UP_COUNT = 5;
const MS_PER_CLOCK_TICK = 10;
let lastAmountCents = 0;

/** User and system time of all the server's threads, from Linux's /proc. */
function readCpuMs({ child }) {
  const fields = readFileSync(`/proc/${child.pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_CLOCK_TICK;
}

/** Passes through the daily caps, the duplicate check and the approval rules. */
async function applyCredit(server, user_id) {
  const credit = { user_id, kind: 'bonus', amount: ++lastAmountCents / 100, comment: 'bench' };
  const { plan_id } = await callOrThrow(server, 'billing_adjust', credit);
  const { status } = await callOrThrow(server, 'ops_confirm', { plan_id });
  if (status !== 'applied') throw new Error(`plan_id=${plan_id} ended with status=${status}`);
}

async function compareServers(servers, workloads, runCount) {
  const rows = [];
  for (const [title, runWorkload] of Object.entries(workloads)) {
    const contenders = Object.entries(servers).map(([name, server]) => [
      name,
      async () => {
        const startCpuMs = readCpuMs(server);
        const { ms } = await measureTime(() => runWorkload(server));
        return { ms, cpuMs: readCpuMs(server) - startCpuMs };
      },
    ]);
    for (const [, runOnce] of contenders) await runRepeatedly(WARM_UP_COUNT, runOnce);
    const row = { Call: title };
    for (const [name, runs] of Object.entries(
      await runInterleaved(runCount, Object.fromEntries(contenders)),
    )) {
      row[`${name}, ms`] = medianBy(runs, ({ ms }) => ms);
      row[`${name}, CPU ms`] = sumBy(runs, ({ cpuMs }) => cpuMs) / runCount;
    }
    rows.push(row);
  }
  printTable(rows);
}

async function copyToPostgres(env) {
  const copy = startNode([MAIN, 'state', 'copy'], env);
  const { ms } = await measureTime(() => copy.exited);
  if (copy.child.exitCode !== 0) throw new Error(`state copy failed: ${copy.log()}`);
  return ms;
}

export async function runSection({ runs = 40, records, attempts, databaseUrl, ...options }) {
  const sandbox = await openSandbox(options);
  const { userId } = sandbox.cases.healthy;
  const createEnv = () => ({
    ...sandbox.env,
    ...UNLIMITED,
    HQ_MCP_MODE: 'rw',
    HQ_MCP_STATE_DIR: createTemporaryDirectory(),
  });
  const [emptyEnv, fullEnv] = [createEnv(), createEnv()];
  const servers = { Empty: await openStdio(emptyEnv), Full: await openStdio(fullEnv) };
  await applyCredit(servers.Empty, userId);

  // The journal is written as format 1 files, so that its migration is measured too.
  const { oldestPlan, someTarget, megabytes } = extendJournal(
    emptyEnv.HQ_MCP_STATE_DIR,
    fullEnv.HQ_MCP_STATE_DIR,
    records,
  );
  const migration = await measureTime(() => callOrThrow(servers.Full, 'ops_plans'));
  const migrationCpuMs = readCpuMs(servers.Full);
  await applyCredit(servers.Full, userId);
  cloneAttempts(fullEnv.HQ_MCP_STATE_DIR, attempts);

  const searchJournal = (filter) => (server) => callOrThrow(server, 'ops_audit', filter);
  const workloads = {
    'Plan and confirm': (server) => applyCredit(server, userId),
    'ops_audit, newest': searchJournal({}),
    'ops_audit, a rare target': searchJournal({ target_system: 'shm', target_id: someTarget }),
    'ops_audit, the oldest plan': searchJournal({ plan_id: oldestPlan }),
    'ops_audit, a tool never used': searchJournal({ tool: 'bulk_ops' }),
    'ops_audit, until 300 days ago': searchJournal({
      until: new Date(Date.now() - 300 * 86_400_000).toISOString(),
    }),
  };
  const sizeMb = Math.round(statSync(join(fullEnv.HQ_MCP_STATE_DIR, 'state.sqlite')).size / 2 ** 20);
  printHeading(
    'The store in SQLite',
    `Full: ${attempts} attempts within a day and ${records} records, in ${sizeMb} MB. Median time and mean CPU time of ${runs} runs. ` +
      `Migrating the ${megabytes} MB of journal files took ${Math.round(migration.ms)} ms, with ${migrationCpuMs} ms of CPU.`,
  );
  await compareServers(servers, workloads, runs);
  if (!databaseUrl) return;

  const postgresEnv = { ...fullEnv, HQ_MCP_DATABASE_URL: databaseUrl };
  const copyMs = await copyToPostgres(postgresEnv);
  printHeading(
    'The store in PostgreSQL',
    `\`state copy\` took ${Math.round(copyMs)} ms. CPU time excludes the database's.`,
  );
  await compareServers({ Full: await openStdio(postgresEnv) }, workloads, runs);
}
