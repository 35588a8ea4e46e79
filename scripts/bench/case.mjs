import { medianBy } from 'es-toolkit';
import { createBasicClient } from './baselines/basic-client.mjs';
import { isLive, openSystems } from './lib/backends.mjs';
import { openStdio, callOrThrow } from './lib/clients.mjs';
import {
  runInterleaved,
  getPeakConcurrency,
  runRepeatedly,
  STEP_DELAY_MS,
  countSequentialSteps,
  measureTime,
} from './lib/measure.mjs';
import { resolveBenchPath } from './lib/processes.mjs';
import { printHeading, formatRatio, printTable } from './lib/report.mjs';

const WARM_UPS = 3;

/** Picks up to `count` paying clients whose login is an email, spread evenly over the client list. */
async function pickCustomers(env, count) {
  const { shm } = createBasicClient(env);
  const { items } = await shm('/admin/user', { limit: 1 });
  const picked = await runRepeatedly(count, async (index) => {
    const offset = Math.floor((items * (index + 0.5)) / count);
    const { data } = await shm('/admin/user', { limit: 50, offset });
    const byEmail = data.filter(({ login }) => /^[^@]+@[^@]+$/.test(login));
    if (byEmail.length === 0) return [];
    const filter = JSON.stringify({ user_id: byEmail.map(({ user_id }) => user_id) });
    const { data: services } = await shm('/admin/user/service', { filter, limit: 100 });
    const paying = byEmail.find(({ user_id }) =>
      services.some((service) => service.user_id === user_id && service.status === 'ACTIVE'),
    );
    return paying ? [{ user_id: paying.user_id, email: paying.login }] : [];
  });
  if (picked.flat().length === 0) throw new Error('Found no paying client whose login is an email');
  return { clients: items, customers: picked.flat() };
}

const CONTENDERS = {
  baseline: {
    calls: 3,
    open: (env) => openStdio(env, resolveBenchPath('baselines/original-requests.mjs')),
    async solve(server, query) {
      const ids = await callOrThrow(server, 'client_resolve', { query });
      await callOrThrow(server, 'client_overview', ids);
      await callOrThrow(server, 'provisioning_diagnose', ids);
      return ids.shm_user_id;
    },
  },
  client_diagnose: {
    calls: 1,
    open: openStdio,
    async solve(server, query) {
      const { client, degraded } = await callOrThrow(server, 'client_diagnose', { query });
      if (degraded.length > 0) throw new Error(`client_diagnose is degraded: ${JSON.stringify(degraded)}`);
      return client?.user_id;
    },
  },
};

async function startWarmServer({ open, solve }, env, customers) {
  const server = await open(env);
  async function runCase(index) {
    const { user_id, email } = customers[index % customers.length];
    if ((await solve(server, email)) !== user_id)
      throw new Error(`The lookup by email did not return user_id=${user_id}`);
  }
  const [first] = await runRepeatedly(WARM_UPS, (index) => measureTime(() => runCase(index)));
  return { server, firstMs: first.ms, runCase: (round) => measureTime(() => runCase(WARM_UPS + round)) };
}

export async function runSection({ runs = 15, ...options }) {
  const systems = await openSystems(options);
  const { clients, customers } = await pickCustomers(systems.env, WARM_UPS + runs);
  const baseline = await startWarmServer(CONTENDERS.baseline, systems.env, customers);
  const product = await startWarmServer(CONTENDERS.client_diagnose, systems.env, customers);
  const times = await runInterleaved(runs, {
    baseline: baseline.runCase,
    client_diagnose: product.runCase,
  });
  const getMedianMs = (name) => medianBy(times[name], ({ ms }) => ms);

  const rows = [];
  for (const [name, { server, firstMs }] of Object.entries({ baseline, client_diagnose: product })) {
    const counted = await startWarmServer(CONTENDERS[name], systems.metered, customers);
    const { requests } = await systems.recordRequests(() => counted.runCase(0), { delayMs: STEP_DELAY_MS });
    rows.push({
      Contender: name,
      'Median ms': getMedianMs(name),
      Faster: formatRatio(getMedianMs('baseline'), getMedianMs(name)),
      'First case ms': firstMs,
      Calls: CONTENDERS[name].calls,
      Requests: requests.length,
      Steps: countSequentialSteps(requests),
      'Peak concurrency on SHM': getPeakConcurrency(requests.filter(({ system }) => system === 'shm')),
      'Peak RSS MB': server.getPeakRssMb(),
    });
  }
  printHeading(
    'One support case, from an email to a verdict',
    `${systems.description}; SHM lists ${clients} unblocked clients. ${runs} cases, timed without a proxy. Target: 12x.` +
      (isLive ? '' : ' The sandbox does not hash passwords as SHM does, so Basic auth is free here.'),
  );
  printTable(rows);
}
