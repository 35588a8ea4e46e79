import { execFile } from 'node:child_process';
import { globSync, readFileSync, rmSync } from 'node:fs';
import { promisify } from 'node:util';
import { createTemporaryDirectory, registerCleanup } from '../support/hq.js';
import { serveHttp, TOKENS } from '../support/http.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox({ clients: 0 });

/** Checks that do not apply: four need a tool made for the suite, and one requires that an Origin is accepted. */
const NOT_APPLICABLE = {
  'server-stateless': [
    'ServerRejectsUndeclaredCapability',
    'MissingCapabilityHttp400',
    'HttpServerNoIndependentRequestsOnStream',
    'ServerNoLogWithoutLogLevel',
  ],
  'dns-rebinding-protection': ['LocalhostHostAccepted'],
};
const COMMON_SCENARIOS = ['tools-list', 'prompts-list', 'resources-list', 'dns-rebinding-protection'];
const MODERN_SCENARIOS = [
  'server-stateless',
  'http-header-validation',
  'caching',
  'sep-2164-resource-not-found',
];

/** Runs all scenarios of `revision` in one process, since starting it costs more than they do. Returns their checks. */
async function runSuite(revision: string) {
  const { url, app } = await serveHttp(sandbox.env);
  // The suite has no option for a token.
  app
    .getHttpServer()
    .prependListener('request', ({ headers }) => (headers.authorization = `Bearer ${TOKENS.staff}`));
  const outputDirectory = createTemporaryDirectory();
  registerCleanup({ close: () => rmSync(outputDirectory, { recursive: true }) });
  // It exits with 1, because the scenarios that are not listed above need tools made for the suite.
  await promisify(execFile)(process.execPath, [
    'node_modules/@modelcontextprotocol/conformance/dist/index.js',
    'server',
    `--url=${url}/mcp`,
    '--suite=all',
    `--spec-version=${revision}`,
    `--output-dir=${outputDirectory}`,
  ]).catch(String);
  return new Map<string, { name: string; status: string }[]>(
    globSync(`${outputDirectory}/*/checks.json`).map((path) => [
      /\/server-([^/]+)-\d{4}-\d\d-\d\dT[^/]+\/checks\.json$/.exec(path)![1],
      JSON.parse(readFileSync(path, 'utf8')),
    ]),
  );
}

describe.each([
  ['2025-11-25', [...COMMON_SCENARIOS, 'server-initialize', 'ping']],
  ['2026-07-28', [...COMMON_SCENARIOS, ...MODERN_SCENARIOS]],
])('conformance to revision %s', (revision, scenarios) => {
  let checksByScenario: Awaited<ReturnType<typeof runSuite>>;
  beforeAll(async () => void (checksByScenario = await runSuite(revision)), 180_000);

  test.each(scenarios)('%s', (scenario) => {
    const listChecks = (status: string) =>
      checksByScenario.get(scenario)!.flatMap((check) => (check.status === status ? check.name : []));
    expect(listChecks('SUCCESS')).not.toEqual([]);
    expect(listChecks('FAILURE')).toEqual(NOT_APPLICABLE[scenario] ?? []);
  });
});
