import { resolve } from 'node:path';
import { medianBy, pick } from 'es-toolkit';
import { openSandbox } from './lib/backends.mjs';
import { MAIN, openStdio } from './lib/clients.mjs';
import { runInterleaved, measureTime } from './lib/measure.mjs';
import { startNode } from './lib/processes.mjs';
import { printHeading, formatRatio, printTable } from './lib/report.mjs';

async function measureFirstListing(sandbox, env, script) {
  const { value: listing, requests } = await sandbox.recordRequests(() =>
    measureTime(async () => {
      const server = await openStdio(env, script);
      return { server, tools: await server.list() };
    }),
  );
  const { server, tools } = listing.value;
  const rss = server.getPeakRssMb();
  await server.close();
  return { ms: listing.ms, rss, tools: tools.length, requests: requests.length };
}

export async function runSection({ runs = 11, peer, ...options }) {
  const sandbox = await openSandbox({ ...options, clients: 200 });
  const hetzner = pick(sandbox.metered, ['HETZNER_API_BASE', 'HETZNER_API_TOKEN']);
  const contenders = {
    'node -e 0': () => measureTime(() => startNode(['-e', '0']).exited),
    ...(peer && {
      peer: () => measureFirstListing(sandbox, hetzner, resolve(process.env.INIT_CWD ?? '', peer)),
    }),
    'hq-mcp': () => measureFirstListing(sandbox, { ...sandbox.metered, HQ_MCP_MODE: 'rw' }, MAIN),
  };
  await runInterleaved(1, contenders);
  const results = await runInterleaved(runs, contenders);
  const getMedian = (name, field) => medianBy(results[name], (result) => result[field]) || null;
  const reference = peer ? 'peer' : 'node -e 0';

  printHeading(
    'Start to the first tools/list on stdio',
    `All three systems in rw; ${runs} runs, each with a new home directory. Target: within 1.5x of the peer (--peer).`,
  );
  printTable(
    Object.entries(results).map(([name, [{ tools, requests }]]) => ({
      Server: name,
      'Median ms': getMedian(name, 'ms'),
      [`Against ${reference}`]: formatRatio(getMedian(name, 'ms'), getMedian(reference, 'ms')),
      'Peak RSS MB': getMedian(name, 'rss'),
      Tools: tools,
      'Upstream requests': requests,
    })),
  );
}
