import { mapValues } from 'es-toolkit';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { SAMPLES } from './samples.js';

/**
 * The maximum cost of any sample call of a tool with warm caches: upstream requests, and o200k tokens.
 * Dates vary between runs, so token limits have about 25% headroom, and reports one or two spare requests.
 */
const COST_LIMITS: Record<string, [requests: number, tokens: number]> = {
  abuse_report: [21, 1500],
  api_log: [1, 250],
  autopay_inspect: [2, 250],
  billing_ledger: [4, 700],
  business_report: [1, 2350],
  catalog_read: [2, 600],
  client_account_state: [6, 250],
  client_billing_view: [6, 950],
  client_catalog_view: [5, 850],
  client_diagnose: [17, 400],
  client_overview: [9, 1250],
  client_reach: [5, 450],
  client_resolve: [9, 1650],
  client_search: [2, 150],
  client_timeline: [14, 1000],
  clients_expiring: [2, 3300],
  config_read: [1, 100],
  connections_inspect: [16, 2950],
  country_health: [3, 2350],
  device_inventory: [3, 3050],
  hcloud_find_operation: [0, 1350],
  hcloud_get_server: [1, 350],
  hcloud_get_server_metrics: [2, 850],
  hcloud_list_servers: [1, 800],
  hcloud_raw_request: [1, 400],
  hcloud_wait_action: [1, 100],
  incident_list: [0, 150],
  infra_costs: [11, 2750],
  infra_map: [5, 2700],
  node_config_audit: [10, 1500],
  node_diagnose: [8, 400],
  node_geocheck: [1, 200],
  node_integrations_read: [2, 700],
  notify_history: [3, 1500],
  ops_digest: [21, 1900],
  panel_activity: [5, 2250],
  payment_find: [4, 2100],
  platform_probe: [0, 400],
  promo_read: [4, 400],
  provisioning_diagnose: [6, 350],
  report_export: [1, 200],
  segment_create: [6, 500],
  segment_read: [0, 100],
  server_inventory: [4, 1350],
  server_status: [5, 950],
  service_inspect: [2, 150],
  shared_lists_read: [5, 400],
  spool_inspect: [5, 2550],
  spool_queues: [1, 400],
  squads_read: [3, 1350],
  subpage_read: [4, 950],
  subscription_inspect: [3, 650],
  sync_audit: [19, 1900],
  template_read: [1, 200],
  torrent_reports: [7, 350],
  traffic_stats: [3, 850],
};

/** These tools poll a panel job, so their request counts depend on timing. */
const POLLING = ['connections_inspect'];
const CUSTOMER_MARKER = 'the customer';

const [small, large] = [useSandbox(), useSandbox({ clients: 5000 })];
const next = useSandbox({ shmVersion: '3.0.36' });
const MEASURED = Object.keys(SAMPLES).filter((name) => !SAMPLES[name].needsDatabase);

async function measureCosts(sandbox: Sandbox, name: string, calls = getSampleCalls(sandbox, name)) {
  const hq = await connectHq({ ...sandbox.env, ...SAMPLES[name].env });
  const costs: { requests: number; tokens: number }[] = [];
  for (const args of calls) {
    await hq.callTool(name, args);
    const before = hq.listRequests().length;
    const result = await hq.callTool(name, args);
    expect(result.degraded).toEqual([]);
    costs.push({
      requests: hq.listRequests().length - before,
      tokens: encode(JSON.stringify(result)).length,
    });
  }
  return costs;
}

function getSampleCalls(sandbox: Sandbox, name: string) {
  return SAMPLES[name].calls(sandbox.cases.healthy, sandbox);
}

/** Returns the sample calls that reference a seeded customer. */
function getSingleClientCalls(sandbox: Sandbox, name: string) {
  const marked: any = mapValues(sandbox.cases.healthy, () => CUSTOMER_MARKER);
  const markedCalls = SAMPLES[name].calls(marked, {
    ...sandbox,
    cases: mapValues(sandbox.cases, () => marked),
  });
  return getSampleCalls(sandbox, name).filter((_, index) =>
    JSON.stringify(markedCalls[index]).includes(CUSTOMER_MARKER),
  );
}

test('every read tool has cost limits', () => {
  expect(Object.keys(COST_LIMITS).sort()).toEqual(MEASURED.toSorted());
});

test.each(MEASURED)('%s stays within its ceilings', async (name) => {
  const costs = await measureCosts(SAMPLES[name].shm3 ? next : small, name);
  const [requests, tokens] = COST_LIMITS[name];
  expect(costs.filter((cost) => cost.requests > requests || cost.tokens > tokens)).toEqual([]);
});

test('a call about one client makes as many requests among 5,000 clients as among 200', async () => {
  const names = MEASURED.filter(
    (name) => !POLLING.includes(name) && getSingleClientCalls(small, name).length,
  );
  async function countRequests(sandbox: Sandbox) {
    const counts: Record<string, number[]> = {};
    for (const name of names) {
      const costs = await measureCosts(sandbox, name, getSingleClientCalls(sandbox, name));
      counts[name] = costs.map(({ requests }) => requests);
    }
    return counts;
  }
  expect(names).toEqual(
    expect.arrayContaining(['client_diagnose', 'client_account_state', 'billing_ledger']),
  );
  expect(await countRequests(large)).toEqual(await countRequests(small));
}, 300_000);

test('client_diagnose uses under 800 tokens for any client with one service', async () => {
  const owners = Object.values(small.cases).filter(
    ({ userId }) => userId && small.shm.services.findRows('user_id', userId).length === 1,
  );
  const calls = owners.map(({ login }) => ({ query: login }));
  const costs = await measureCosts(small, 'client_diagnose', calls);
  expect(owners.length).toBeGreaterThan(20);
  expect(
    costs.map((cost, index) => ({ ...calls[index], ...cost })).filter(({ tokens }) => tokens >= 800),
  ).toEqual([]);
}, 300_000);
