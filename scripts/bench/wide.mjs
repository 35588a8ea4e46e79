import { difference, medianBy, orderBy, partition, uniq } from 'es-toolkit';
import { openSandbox } from './lib/backends.mjs';
import { openCli, openHttp, openStdio, UNATTENDED } from './lib/clients.mjs';
import { runRepeatedly, STEP_DELAY_MS, countSequentialSteps, measureTime } from './lib/measure.mjs';
import { createAppliedPlan, createPlan } from './lib/plans.mjs';
import { createTemporaryDirectory } from './lib/processes.mjs';
import { printHeading, formatRatio, printTable, countTokens } from './lib/report.mjs';

const LARGE_CLIENT = { services: 50, payments: 5000 };
const WORST_ROW_COUNT = 8;
/** Below both of these, a rise in time is noise. */
const GROWTH = { factor: 2, ms: 10 };

function prepareArguments(entry, args) {
  if (args.planFor) return createPlan(entry, args.planFor);
  return args.appliedPlanFor ? createAppliedPlan(entry, args.appliedPlanFor) : args;
}

/** Times each client in `entries`. `counted` is a separate process behind the proxies, for request counts. */
async function measureCall(sandbox, { counted, ...entries }, { tool, args }, runs) {
  const prepareCall = async (entry) => {
    const callArguments = await prepareArguments(entry, args);
    return () => entry.call(tool, callArguments);
  };
  const row = { ms: {} };
  for (const [name, entry] of Object.entries(entries)) {
    const warmUps = name === 'CLI' ? 0 : 1;
    const times = await runRepeatedly(warmUps + runs, async () => measureTime(await prepareCall(entry)));
    const failed = times.find(({ value }) => !value.ok);
    if (failed) return { problem: `${name}: ${failed.value.text.replace(/\s+/g, ' ').slice(0, 200)}` };
    row.ms[name] = medianBy(times.slice(warmUps), ({ ms }) => ms);
  }
  await (
    await prepareCall(counted)
  )();
  const { value, requests } = await sandbox.recordRequests(await prepareCall(counted), {
    delayMs: STEP_DELAY_MS,
  });
  if (!value.ok) return { problem: `counting: ${value.text.slice(0, 200)}` };
  const { degraded, warnings } = JSON.parse(value.text);
  const shortfalls = [
    ...degraded.map(({ reason }) => `degraded: ${reason}`),
    ...warnings.map(({ code }) => code).filter((code) => /truncated|not_fully|incomplete|not_all/.test(code)),
  ];
  const counts = {
    requests: requests.length,
    steps: countSequentialSteps(requests),
    tokens: countTokens(value.text),
  };
  return { ...row, ...counts, note: uniq(shortfalls).join(', ') };
}

async function measureCatalogue({ runs = 3, only, everyEntry, hasLargeClient, ...options }) {
  const rows = new Map();
  let listed;
  for (const shm3 of hasLargeClient ? [false] : [false, true]) {
    const sandbox = await openSandbox({ ...options, shmVersion: shm3 ? '3.0.36' : undefined });
    if (hasLargeClient) await sandbox.sendIpcRequest('expandClientHistory', LARGE_CLIENT);
    const settings = { ...UNATTENDED, HQ_MCP_STATE_DIR: createTemporaryDirectory() };
    const env = { ...sandbox.env, ...settings };
    const [stdio, counted] = await Promise.all([
      openStdio(env),
      openStdio({ ...sandbox.metered, ...settings }),
    ]);
    const http = everyEntry && (await openHttp(env));
    const entries = { counted, stdio, ...(http && { '/mcp': http.mcp, REST: http.rest, CLI: openCli(env) }) };
    listed = (await stdio.list()).map(({ name }) => name).filter((name) => only?.test(name) ?? true);

    for (const call of await sandbox.sendIpcRequest('calls', { onlyHealthy: hasLargeClient })) {
      if (call.shm3 !== shm3 || !listed.includes(call.tool) || (hasLargeClient && !call.aboutClient))
        continue;
      rows.set(call.label, { ...call, ...(await measureCall(sandbox, entries, call, runs)) });
    }
    await Promise.all([sandbox, stdio, counted, http].map((each) => each?.close?.()));
  }
  const [failed, measured] = partition([...rows.values()], ({ problem }) => problem);
  const withoutSample = difference(
    listed,
    [...rows.values()].map(({ tool }) => tool),
  );
  return { measured, failed, withoutSample, findRow: (label) => measured.find((row) => row.label === label) };
}

const toTableRow = ({ label, ms, requests, steps, tokens, note }) => ({
  Call: label,
  ...Object.fromEntries(Object.entries(ms).map(([entry, time]) => [`${entry} ms`, time])),
  Requests: requests,
  Steps: steps,
  Tokens: tokens,
  Note: note,
});

function computeGrowth(bySize) {
  const sizes = [...bySize.keys()].sort((a, b) => a - b);
  const [smallest, largest] = [sizes[0], sizes.at(-1)];
  return bySize.get(smallest).measured.flatMap((small) => {
    const large = bySize.get(largest).findRow(small.label);
    if (!large) return [];
    const formatAcrossSizes = (measure) =>
      sizes.map((size) => measure(bySize.get(size).findRow(small.label)) ?? '–').join(' / ');
    const allowed = small.aboutClient ? 1 : largest / smallest;
    const isSlower =
      large.ms.stdio > Math.max(small.ms.stdio * allowed * GROWTH.factor, small.ms.stdio + GROWTH.ms);
    const row = {
      Call: small.label,
      ms: formatAcrossSizes((at) => at?.ms.stdio.toFixed(1)),
      Growth: formatRatio(large.ms.stdio, small.ms.stdio),
      Requests: formatAcrossSizes((at) => at?.requests),
      Steps: formatAcrossSizes((at) => at?.steps),
      Tokens: formatAcrossSizes((at) => at?.tokens),
      Note: large.note,
    };
    return [
      { row, aboutClient: small.aboutClient, grows: isSlower || large.requests > small.requests * allowed },
    ];
  });
}

export async function runSection(options) {
  const { clients, sizes, seed, latencyMs } = options;
  const main = await measureCatalogue({ ...options, everyEntry: !options.stdioOnly });
  printHeading(
    'Every tool',
    `Sandbox, seed ${seed}, ${latencyMs} ms of latency. Warm medians, which include the sandbox's own time; ` +
      'the CLI starts a new process for each call. Write tools make plans. Waiting for a free connection counts as a step.',
  );
  printTable(main.measured.map(toTableRow), `At ${clients} clients:`);

  const bySize = new Map([[clients, main]]);
  for (const size of difference(sizes, [clients]))
    bySize.set(size, await measureCatalogue({ ...options, clients: size }));
  const growth = computeGrowth(bySize);
  const filterRows = (test) => growth.filter(test).map(({ row }) => row);
  const allSizes = [...bySize.keys()].sort((a, b) => a - b);
  printTable(
    filterRows(() => true),
    `On stdio, at ${allSizes.join(' / ')} clients:`,
  );

  const largeClient = await measureCatalogue({ ...options, hasLargeClient: true });
  printTable(
    largeClient.measured.map(toTableRow),
    `For a client with ${LARGE_CLIENT.services} services and ${LARGE_CLIENT.payments} payments:`,
  );

  const sets = [...[...bySize].map(([size, set]) => [`${size} clients`, set]), ['large client', largeClient]];
  const contenders = [sets.find(([name]) => name === `${allSizes.at(-1)} clients`), sets.at(-1)].flatMap(
    ([data, { measured }]) => measured.map((row) => ({ Data: data, ...toTableRow(row) })),
  );
  printHeading('The worst', `Listed, and without a sample call: ${main.withoutSample.join(', ') || 'none'}.`);
  for (const column of ['stdio ms', 'Requests', 'Steps', 'Tokens'])
    printTable(orderBy(contenders, [column], ['desc']).slice(0, WORST_ROW_COUNT), `By ${column}:`);
  printTable(
    filterRows(({ grows, aboutClient }) => grows && aboutClient),
    'Calls about one client that grow with the business:',
  );
  printTable(
    filterRows(({ grows, aboutClient }) => grows && !aboutClient),
    'Other calls that grow faster than the data:',
  );
  printTable(
    sets.flatMap(([data, { failed }]) =>
      failed.map(({ label, problem }) => ({ Data: data, Call: label, problem })),
    ),
    'Calls that failed, and so were not measured:',
  );
}
