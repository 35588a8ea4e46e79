import { globSync, readFileSync } from 'node:fs';
import { createCallersFile } from '../support/callers.js';
import { runCli, runCliInProcess } from '../support/cli.js';
import { findUnknownVariables } from '../../src/settings/variable-names.js';
import type { Env } from '../support/hq.js';

const PANEL = { REMNA_BASE_URL: 'http://127.0.0.1:9', REMNA_API_TOKEN: 'example' };
const SECRET = 'ExampleSecret0123456789';

const createEnv = (env: Env, fileText = '') => ({
  ...PANEL,
  HQ_MCP_ENV_FILE: createCallersFile(fileText).path,
  ...env,
});
const startServer = (env: Env, fileText?: string) => runCliInProcess([], createEnv(env, fileText));

test.each([
  ['HQ_MCP_APROVAL', 'HQ_MCP_APPROVAL'],
  ['hq_mcp_approval', 'HQ_MCP_APPROVAL'],
  ['HQ_MCP_HTP_PORT', 'HQ_MCP_HTTP_PORT'],
  ['HQ_MCP_ENV_FLIE', 'HQ_MCP_ENV_FILE'],
  ['hetzner_read_only', 'HETZNER_READ_ONLY'],
])('%s stops start-up, in the environment or the file, and suggests %s', async (name, expected) => {
  for (const { code, stderr } of [await startServer({ [name]: '1' }), await startServer({}, `${name}=1`)]) {
    expect(code).not.toBe(0);
    expect(stderr).toContain(`${name}: unknown variable; remove it, or rename it to ${expected}\n`);
  }
});

test('an unknown name stops start-up with --sandbox too', async () => {
  const { stderr } = await runCli(['--sandbox'], createEnv({ HQ_MCP_APROVAL: 'always' }));
  expect(stderr).toContain('HQ_MCP_APROVAL: unknown variable');
});

test.each([
  [`HQ_MCP_STORE_KY ${SECRET}`, 'line 2: expected HQ_MCP_STORE_KEY=value'],
  [`$env:HQ_MCP_STORE_KEY = "${SECRET}"`, 'line 2: expected HQ_MCP_STORE_KEY=value'],
  [SECRET, 'line 2: expected NAME=value'],
  [`HQ_MCP_STORE_KEY${SECRET}==`, 'HQ_MCP_STORE_KEY…: unknown variable'],
  [`OTHER="${SECRET}\nHQ_MCP_APPROVAL=always"`, 'line 3: parsed as part of the previous value'],
])('the line %j stops start-up without printing its value', async (line, expected) => {
  const { code, stdout, stderr } = await runCli([], createEnv({}, `# Settings\r\n${line}\r\n`));
  expect(code).not.toBe(0);
  expect(stderr).toContain(expected);
  expect(stdout + stderr).not.toContain(SECRET);
});

test('service links, unread variables and multi-line values do not stop start-up', async () => {
  const links = ['HQ_MCP', 'HQ_MCP_BOT', 'HQ_MCP_HTTP'].flatMap((prefix) => [
    [`${prefix}_SERVICE_HOST`, '10.0.0.1'],
    [`${prefix}_SERVICE_PORT`, '8080'],
    [`${prefix}_SERVICE_PORT_HTTP`, '8080'],
    [`${prefix}_PORT`, 'tcp://10.0.0.1:8080'],
    [`${prefix}_PORT_8080_TCP`, 'tcp://10.0.0.1:8080'],
    [`${prefix}_PORT_8080_TCP_ADDR`, '10.0.0.1'],
    [`${prefix}_PORT_8080_TCP_PORT`, '8080'],
    [`${prefix}_PORT_8080_TCP_PROTO`, 'tcp'],
    [`${prefix}_NAME`, '/agent/hq-mcp'],
    [`${prefix}_ENV_HQ_MCP_MODE`, 'rw'],
  ]);
  const lines = [
    'SHM_PUBLIC_SECRET=a',
    'HQ_STAND_FORBIDDEN_HOSTS=b',
    'HETZNER_CONFIRM_WRITES=true',
    '  # Comment',
  ];
  const text = [...lines, "REMNA_HEADERS='{", '  "X-Api-Key": "example"', "}'"].join('\n');
  expect(await runCli([], createEnv(Object.fromEntries(links), text))).toMatchObject({ code: 0 });
});

test('every HQ_MCP_ name in the docs, the configuration files and the CLI is known', () => {
  const paths = globSync([
    'README.md',
    'server.json',
    'Dockerfile',
    'docs/*.md',
    'config/**/*.{yaml,tpl,json}',
    'src/cli/**/*.ts',
  ]);
  const names = paths.flatMap((path) => readFileSync(path, 'utf8').match(/\bHQ_MCP_[A-Z_]*[A-Z]\b/g) ?? []);
  expect(names).toContain('HQ_MCP_APPROVER_TOKEN');
  expect(findUnknownVariables(Object.fromEntries(names.map((name) => [name, '1'])))).toEqual([]);
});
