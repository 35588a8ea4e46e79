import { pick, sumBy } from 'es-toolkit';
import { openSandbox } from './lib/backends.mjs';
import { openStdio, callOrThrow } from './lib/clients.mjs';
import { printHeading, formatRatio, printTable, countTokens } from './lib/report.mjs';

const CASES = [
  'healthy',
  'fakeSuccess',
  'stuckTask',
  'paidButNotApplied',
  'deviceLimitReached',
  'twoServices',
];

export async function runSection(options) {
  const sandbox = await openSandbox({ ...options, clients: 200 });
  const hetzner = pick(sandbox.env, ['HETZNER_API_BASE', 'HETZNER_API_TOKEN']);

  const listings = [];
  for (const [systems, env, mode, target] of [
    ['All three', sandbox.env, 'ro', 8000],
    ['All three', sandbox.env, 'rw', 13_000],
    ['Hetzner alone', hetzner, 'ro', 4000],
    ['Hetzner alone', hetzner, 'rw', 4000],
  ]) {
    const tools = await (await openStdio({ ...env, HQ_MCP_MODE: mode })).list();
    listings.push({
      Systems: systems,
      Mode: mode,
      Tools: tools.length,
      Tokens: countTokens(tools),
      Target: target,
    });
  }
  printHeading('Tokens', 'In o200k, of compact JSON.');
  printTable(listings);

  const server = await openStdio(sandbox.metered);
  const results = [];
  for (const name of CASES) {
    const diagnoseClient = () => callOrThrow(server, 'client_diagnose', { query: sandbox.cases[name].login });
    await diagnoseClient();
    const { value, requests } = await sandbox.recordRequests(diagnoseClient, { keepBodies: true });
    const raw = sumBy(requests, ({ body }) => countTokens(body));
    results.push({
      Case: name,
      Verdict: value.verdict,
      Result: countTokens(value),
      'Raw responses read': raw,
      Smaller: formatRatio(raw, countTokens(value)),
    });
  }
  printTable(results, '`client_diagnose`, warm. Target: under 800 for a client with one service.');
}
