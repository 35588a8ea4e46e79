import { mapValues, median, range } from 'es-toolkit';
import { openSandbox } from './lib/backends.mjs';
import { CONNECTIONS, createHttpClient, openHttp, buildRpcRequest, UNATTENDED } from './lib/clients.mjs';
import { runInterleaved } from './lib/measure.mjs';
import { resolveBenchPath, startNode } from './lib/processes.mjs';
import { printHeading, formatRatio, printTable } from './lib/report.mjs';

// The first is served from a cache. The second runs a search on every call, which the baselines do not.
const CALLS = { platform_probe: {}, hcloud_find_operation: { query: 'resize a volume', limit: 1 } };

const WORKLOADS = [
  ...Object.entries(CALLS).flatMap(([name, args]) => [
    {
      title: `/mcp ${name}`,
      path: '/mcp',
      body: buildRpcRequest('tools/call', { name, arguments: args }),
      expectedText: '"structuredContent"',
      target: '2x',
    },
    {
      title: `REST ${name}`,
      path: `/v1/tools/${name}`,
      body: JSON.stringify(args),
      expectedText: '"outcome":"ok"',
      target: '0.5x',
    },
  ]),
  {
    title: '/mcp tools/list',
    path: '/mcp',
    body: buildRpcRequest('tools/list'),
    expectedText: '"inputSchema"',
    target: '10x',
  },
];

async function measureThroughput(client, { path, body, expectedText }, seconds) {
  const started = performance.now();
  let responseCount = 0;
  await Promise.all(
    range(CONNECTIONS).map(async () => {
      for (; performance.now() - started < seconds * 1000; responseCount++) {
        const response = await client.sendPost(path, body);
        if (!response.body.includes(expectedText))
          throw new Error(`${path}: ${response.status} ${response.body}`);
      }
    }),
  );
  return (responseCount * 1000) / (performance.now() - started);
}

export async function runSection({ runs = 5, seconds, ...options }) {
  const sandbox = await openSandbox({ ...options, clients: 200 });
  const product = await openHttp({ ...sandbox.env, ...UNATTENDED });
  const { tools } = (await product.sendRpc('tools/list')).result;
  const envelopes = {};
  for (const [name, args] of Object.entries(CALLS))
    envelopes[name] = JSON.parse((await product.sendPost(`/v1/tools/${name}`, JSON.stringify(args))).body);
  const baselines = startNode([resolveBenchPath('baselines/http-servers.mjs')], {}, { ipc: true });
  const clients = {
    baseline: createHttpClient(await baselines.sendIpcRequest('listen', tools, envelopes)),
    product,
  };

  const rows = [];
  for (const workload of WORKLOADS) {
    const contenders = mapValues(clients, (client) => () => measureThroughput(client, workload, seconds));
    await runInterleaved(1, contenders);
    const rates = mapValues(await runInterleaved(runs, contenders), median);
    rows.push({
      Work: workload.title,
      'Baseline /s': rates.baseline,
      'hq-mcp /s': rates.product,
      Ratio: formatRatio(rates.product, rates.baseline),
      Target: workload.target,
    });
  }
  printHeading(
    'HTTP',
    `${tools.length} tools, ${CONNECTIONS} keep-alive connections, ${runs} runs of ${seconds} s after one to warm up. ` +
      'The baselines are a new McpServer and transport for each request, and a bare Express handler. ' +
      'They return a stored response; hq-mcp also authenticates, validates, redacts and logs.',
  );
  printTable(rows);
}
