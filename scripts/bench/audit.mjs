import { medianBy, pick } from 'es-toolkit';
import { isLive, openSystems } from './lib/backends.mjs';
import { MAIN, openStdio } from './lib/clients.mjs';
import { runInterleaved, getPeakConcurrency, isShmScan, measureTime } from './lib/measure.mjs';
import { resolveBenchPath } from './lib/processes.mjs';
import { printHeading, formatRatio, printTable } from './lib/report.mjs';
import { runFullAudit } from './lib/full-audit.mjs';

const BASELINE = resolveBenchPath('baselines/original-requests.mjs');
const ROLE_VARIABLES = ['HQ_MCP_MYSQL_URL', 'HQ_MCP_POSTGRES_URL'];

/** Audits `auditCount` times in one new process, whose read model is empty. */
async function measureAudits(systems, script, env, auditCount) {
  const server = await openStdio({ ...systems.metered, ...env }, script);
  const measurements = [];
  while (measurements.length < auditCount) {
    const { value, requests } = await systems.recordRequests(() => measureTime(() => runFullAudit(server)));
    measurements.push({ ms: value.ms, report: value.value, requests, rss: server.getPeakRssMb() });
  }
  await server.close();
  return measurements;
}

export async function runSection({ runs = 3, ...options }) {
  const systems = await openSystems(options);
  const roles = pick(process.env, ROLE_VARIABLES);
  const hasRoles = isLive && ROLE_VARIABLES.every((name) => roles[name]);
  const { baseline, api, database } = await runInterleaved(runs, {
    baseline: () => measureAudits(systems, BASELINE, {}, 1),
    api: () => measureAudits(systems, MAIN, {}, 2),
    ...(hasRoles && { database: () => measureAudits(systems, MAIN, roles, 1) }),
  });
  const results = {
    baseline: baseline.flat(),
    'cold, API only': api.map(([cold]) => cold),
    repeated: api.map(([, repeated]) => repeated),
    ...(database && { 'cold, database roles': database.flat() }),
  };
  const getMedianMs = (name) => medianBy(results[name], ({ ms }) => ms);

  printHeading(
    'Auditing the whole business',
    `${systems.description}. ${runs} runs, each in a new process and through a counting proxy. ` +
      `Targets: 6x, 20x repeated, and 40x with the roles in ${ROLE_VARIABLES.join(' and ')}; ` +
      'at most two scanning requests at once, under 300 MB.',
  );
  printTable(
    Object.entries(results).map(([name, measurements]) => {
      const getMaximum = (measure) => Math.max(...measurements.map(measure));
      return {
        Contender: name,
        'Median s': getMedianMs(name) / 1000,
        Faster: formatRatio(getMedianMs('baseline'), getMedianMs(name)),
        Calls: getMaximum(({ report }) => report.calls),
        Requests: getMaximum(({ requests }) => requests.length),
        'Peak concurrent SHM scans': getMaximum(({ requests }) =>
          getPeakConcurrency(requests.filter(isShmScan)),
        ),
        'Peak RSS MB': getMaximum(({ rss }) => rss) || null,
        'Services read': measurements[0].report.coverage.services.read,
        'Panel users read': measurements[0].report.coverage.panelUsers.read,
      };
    }),
  );
}
