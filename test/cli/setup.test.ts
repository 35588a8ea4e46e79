import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import * as fc from 'fast-check';
import { applyChanges, getDefaultSettingsPath, encodeShmAuth } from '../../src/cli/setup/settings-file.js';
import { buildLaunchConfig } from '../../src/cli/setup/client-snippets.js';
import { parseEnvFile } from '../../src/settings/env-file.js';
import { USER_DIRECTORIES } from '../../src/settings/user-directories.js';
import { PACKAGE_ROOT } from '../../src/settings/package-info.js';
import { Settings } from '../../src/settings/settings.js';
import { createCallersFile, formatCallersFile } from '../support/callers.js';
import { runCli } from '../support/cli.js';
import { FAULTS, rewriteJsonResponse } from '../support/faults.js';
import { registerCleanup, type Env, startTaps, createTemporaryDirectory } from '../support/hq.js';
import { createOperatorBot } from '../support/operator-bot.js';
import { useSandbox } from '../support/systems.js';
import { startInTerminal, testInTerminal } from '../support/terminal.js';

const sandbox = useSandbox();
const [ENTER, DOWN, CLEAR, CTRL_C] = ['\r', '\x1b[B', '\x15', '\x03'];
const NO_HETZNER = { HETZNER_API_BASE: 'http://127.0.0.1:9' };

function createScratchDirectory() {
  const directory = createTemporaryDirectory();
  registerCleanup({ close: () => rmSync(directory, { recursive: true, force: true }) });
  return directory;
}

function startWizard(oldFile?: string, env: Env = NO_HETZNER) {
  const directory = createScratchDirectory();
  const path = join(directory, 'my settings.env');
  if (oldFile !== undefined) writeFileSync(path, oldFile, { mode: 0o644 });
  const terminal = startInTerminal(['setup'], { HQ_MCP_ENV_FILE: path, ...env });
  return {
    ...terminal,
    path,
    text: () => readFileSync(path, 'utf8'),
    readVariables: () => parseEnvFile(readFileSync(path, 'utf8')),
    listBackups: () =>
      readdirSync(directory).flatMap((name) => (name.endsWith('.bak') ? join(directory, name) : [])),
    /** Types each answer at its prompt, and Enter after it. */
    async answerPrompts(...answers: [prompt: string, keys?: string][]) {
      for (const [prompt, keys = ''] of answers) await terminal.respondToPrompt(prompt, keys + ENTER);
    },
  };
}

const formatEnvFile = (env: Env) =>
  Object.entries(env)
    .map(([name, value]) => `${name}=${value}\n`)
    .join('');
const formatPanelOnlyFile = () =>
  formatEnvFile({ REMNA_BASE_URL: sandbox.env.REMNA_BASE_URL, REMNA_API_TOKEN: sandbox.env.REMNA_API_TOKEN });
const getFileMode = (path: string) => statSync(path).mode & 0o777;

test('without a terminal it refuses, and writes nothing', async () => {
  const path = join(createScratchDirectory(), '.env');
  const { code, stderr } = await runCli(['setup'], { HQ_MCP_ENV_FILE: path, ...NO_HETZNER });
  expect([code, stderr, existsSync(path)]).toEqual([1, expect.stringContaining('needs a terminal'), false]);
});

testInTerminal('a first run prints a snippet that starts a working server', async () => {
  const { env } = sandbox;
  const password = env.SHM_ADMIN_AUTH.split(':')[1];
  const setup = startWizard(undefined, { HETZNER_API_BASE: env.HETZNER_API_BASE });
  await setup.answerPrompts(
    ['Which systems', `${DOWN}${DOWN} `],
    ["SHM's address", new URL(env.SHM_BASE_URL).host],
    ["admin's login", env.SHM_ADMIN_AUTH.split(':')[0]],
    ["admin's password", password],
    ["panel's address", `${env.REMNA_BASE_URL}/dashboard/home`],
    ["panel's API token", env.REMNA_API_TOKEN],
    ["project's API token", env.HETZNER_API_TOKEN],
    ['Mode:'],
    ['Pair a Telegram'],
    ['anything else'],
  );
  expect(await setup.exited).toBe(0);
  expect([getFileMode(setup.path), setup.listBackups()]).toEqual([0o600, []]);
  expect(setup.readVariables()).toMatchObject({ HQ_MCP_MODE: 'ro', HETZNER_API_BASE: env.HETZNER_API_BASE });

  const screen = setup.readScreen();
  expect(screen).toMatch(/time zone Europe\/Moscow[^]*Hetzner: the token works[^]*matches the panel's users/);
  expect(screen).toMatch(
    /# Claude Code[^]*# Claude Desktop[^]*# Codex[^]*# opencode[^]*# Cursor[^]*# VS Code/,
  );
  expect(screen).toContain(`--env 'HQ_MCP_ENV_FILE=${setup.path}' --scope user hq -- `);
  for (const secret of [password, env.REMNA_API_TOKEN, env.HETZNER_API_TOKEN])
    expect(screen).not.toContain(secret);

  const launch = JSON.parse(/^\{"mcpServers".*\}/m.exec(screen)![0]).mcpServers.hq;
  const client = registerCleanup(new Client({ name: 'desktop', version: '1' }));
  await client.connect(
    new StdioClientTransport({
      ...launch,
      env: { ...launch.env, HOME: createScratchDirectory() },
      stderr: 'ignore',
    }),
  );
  expect((await client.callTool({ name: 'platform_probe' })).structuredContent).toMatchObject({
    link: { verified: true },
  });
});

testInTerminal(
  'Enter keeps each value; the old file is backed up, and other variables are preserved',
  async () => {
    const old = `# mine\nHQ_MCP_MAX_OP_AMOUNT=77\nOTHER='a b'\n${formatEnvFile(sandbox.env)}`;
    const setup = startWizard(old, {});
    await setup.answerPrompts(['Which systems'], ["SHM's address"], ["admin's login"], ["admin's password"]);
    await setup.answerPrompts(
      ["panel's address"],
      ["panel's API token"],
      ["project's API token"],
      ['Mode:'],
      ['Pair a Telegram'],
      ['anything else'],
    );
    expect(await setup.exited).toBe(0);
    expect([setup.text(), getFileMode(setup.path)]).toEqual([`${old}HQ_MCP_MODE=ro\n`, 0o600]);
    expect(setup.listBackups().map((copy) => [readFileSync(copy, 'utf8'), getFileMode(copy)])).toEqual([
      [old, 0o600],
    ]);
    expect(setup.readScreen()).toContain('Hetzner: the token works');
    expect(setup.readScreen()).not.toContain('EXAMPLE');
  },
);

testInTerminal('distinguishes three connection failures, and recovers from each', async () => {
  const { REMNA_BASE_URL, REMNA_API_TOKEN } = sandbox.env;
  const guarded = await startTaps({ REMNA_BASE_URL });
  registerCleanup({ close: () => guarded.closeTaps() });
  guarded.remna.interceptor = (request, pass) =>
    request.headers.cookie === 'gate=open-sesame' ? pass() : FAULTS['HTML with 404'](request, pass);

  const setup = startWizard();
  await setup.answerPrompts(
    ['Which systems', ' '],
    ["panel's address", 'ftp://127.0.0.1'],
    ['expected an http(s) address', `${CLEAR}127.0.0.1:9`],
    ["panel's API token", 'a-wrong-token'],
    ['What now?'],
    ['Enter keeps http://127.0.0.1:9)', guarded.remna.url],
    ["panel's API token"],
    ['What now?', DOWN + DOWN],
    ['Headers, such as', 'Cookie: gate=open-sesame'],
    ['What now?'],
    ["panel's address"],
    ["panel's API token", REMNA_API_TOKEN],
    ['Mode:'],
    ['Pair a Telegram'],
    ['anything else'],
  );
  expect(await setup.exited).toBe(0);
  expect(setup.readScreen()).toMatch(
    /no response: connection refused[^]*does not verify the credentials[^]*rejected the credentials[^]*the token works/,
  );
  expect(setup.readScreen()).not.toMatch(/open-sesame|a-wrong-token|SHM's address/);
  expect(setup.readVariables()).toEqual({
    REMNA_BASE_URL: guarded.remna.url,
    REMNA_API_TOKEN,
    REMNA_HEADERS: 'Cookie: gate=open-sesame',
    HQ_MCP_MODE: 'ro',
  });
});

testInTerminal('suggests the prefix found in the data, and removes a deselected system', async () => {
  const systems = await startTaps(sandbox.env);
  registerCleanup({ close: () => systems.closeTaps() });
  systems.shm.interceptSource(
    'GET /admin/config/remnawave',
    rewriteJsonResponse((json) => (json.data = [{ name_prefix: 'old_' }])),
  );
  // Without dates or descriptions that match SHM's, the prefix is suggested and not learned.
  const unrelated = {
    description: null,
    createdAt: '2020-01-01T00:00:00Z',
    expireAt: '2099-01-01T00:00:00Z',
  };
  systems.remna.interceptSource(
    'GET /api/users',
    rewriteJsonResponse(({ response }) => response.users.forEach((user) => Object.assign(user, unrelated))),
  );
  const setup = startWizard(formatEnvFile(systems.env), {});
  await setup.answerPrompts(
    ['Which systems', `${DOWN}${DOWN} `],
    ["SHM's address"],
    ["admin's login"],
    ["admin's password"],
  );
  await setup.answerPrompts(
    ["panel's address"],
    ["panel's API token"],
    ['Enter takes HQVPN_'],
    ['Mode:'],
    ['Pair a Telegram'],
    ['anything else'],
  );
  expect(await setup.exited).toBe(0);
  expect(setup.readVariables().HQ_MCP_PANEL_PREFIXES).toBe('HQVPN_');
  expect([setup.readVariables().HETZNER_API_TOKEN, systems.hetzner.requests, systems.listWrites()]).toEqual([
    undefined,
    [],
    [],
  ]);
});

testInTerminal.each([
  ['y', 'rw'],
  [ENTER, 'ro'],
])('rw needs a confirmation that shows the count of added tools: %j gives %s', async (key, mode) => {
  const setup = startWizard(formatEnvFile(sandbox.env), {});
  await setup.answerPrompts(
    ['Which systems', `${DOWN} ${DOWN} `],
    ["SHM's address"],
    ["admin's login"],
    ["admin's password"],
  );
  await setup.answerPrompts(['Mode:', 'rw']);
  await setup.respondToPrompt('Allow writes?', key);
  if (mode === 'rw') {
    await setup.respondToPrompt('Send messages', 'y');
    await setup.answerPrompts(['Telegram bot'], ['mail server'], ["sender's address"]);
    await setup.answerPrompts(['Your domains', 'vpn.example']);
    expect(setup.readScreen()).toMatch(/the token is @sandbox_vpn_bot's[^]*SMTP: connected/);
  }
  await setup.answerPrompts(['Pair a Telegram'], ['anything else']);
  expect([await setup.exited, setup.readVariables().HQ_MCP_MODE]).toEqual([0, mode]);

  const listToolsInMode = async (HQ_MCP_MODE: string) =>
    JSON.parse((await runCli(['tools', '--json'], { HQ_MCP_ENV_FILE: setup.path, HQ_MCP_MODE })).stdout);
  const [ro, rw] = await Promise.all([listToolsInMode('ro'), listToolsInMode('rw')]);
  expect(setup.readScreen()).toContain(`rw adds ${rw.length - ro.length} tools,`);
});

testInTerminal('the advanced settings are asked for only on request', async () => {
  const setup = startWizard(`${formatPanelOnlyFile()}HQ_MCP_MAX_BULK_USERS=5\n`);
  await setup.answerPrompts(['Which systems'], ["panel's address"], ["panel's API token"], ['Mode:']);
  await setup.answerPrompts(['Pair a Telegram']);
  await setup.respondToPrompt('anything else', 'y');
  await setup.answerPrompts(
    ['must approve', 'always'],
    ['number of customers', '-'],
    ['toolsets to list'],
    ['The prefixes'],
    ['state directory, for plans'],
    ['read-only role'],
  );
  expect([await setup.exited, setup.text()]).toEqual([
    0,
    `${formatPanelOnlyFile()}HQ_MCP_MODE=ro\nHQ_MCP_APPROVAL=always\n`,
  ]);
});

testInTerminal('Ctrl-C leaves the file as it was', async () => {
  const setup = startWizard(formatPanelOnlyFile());
  await setup.answerPrompts(['Which systems'], ["panel's address"], ["panel's API token"]);
  await setup.respondToPrompt('Mode:', CTRL_C);
  expect([await setup.exited, setup.text(), setup.listBackups()]).toEqual([1, formatPanelOnlyFile(), []]);
});

test('any password round-trips through the settings file', async () => {
  const specialCharacters = fc.string({
    unit: fc.constantFrom(...'\'"`\\#$ :=n\n\r\t”«é&a'.split('')),
    minLength: 1,
  });
  const old = `SHM_ADMIN_AUTH=a:b\nAFTER=' # "x"'\nSHM_BASE_URL=http://127.0.0.1:9\n`;
  await fc.assert(
    fc.property(fc.oneof(specialCharacters, fc.string({ unit: 'binary', minLength: 1 })), (password) => {
      const saved = parseEnvFile(applyChanges(old, { SHM_ADMIN_AUTH: encodeShmAuth('admin', password) }));
      expect(Settings.parseEnvironment(saved).values.SHM_ADMIN_AUTH).toEqual({ login: 'admin', password });
      expect(saved.AFTER).toBe(' # "x"');
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test('a multi-line value is replaced completely', () => {
  const text = applyChanges(`REMNA_HEADERS="A: 1\nB: 2"\nKEPT=1\n`, { REMNA_HEADERS: `{"C": "it's"}` });
  expect(parseEnvFile(text)).toEqual({ REMNA_HEADERS: `{"C": "it's"}`, KEPT: '1' });
});

test('a new file gets the default path, and HQ_MCP_ENV_FILE is set only when a client needs it', () => {
  const [inCheckout, installed] = [
    getDefaultSettingsPath(PACKAGE_ROOT),
    getDefaultSettingsPath(createScratchDirectory()),
  ];
  expect([inCheckout, installed]).toEqual([
    join(PACKAGE_ROOT, '.env'),
    join(USER_DIRECTORIES.config, '.env'),
  ]);
  expect([buildLaunchConfig(inCheckout, {}).env, buildLaunchConfig(installed, {}).env]).toEqual([
    undefined,
    undefined,
  ]);
  expect(buildLaunchConfig(installed, { XDG_CONFIG_HOME: '/x' }).env).toEqual({ HQ_MCP_ENV_FILE: installed });
});

testInTerminal(
  'pairing takes the user who sends the code in private, and ties them to an approver',
  async () => {
    const { bot, env } = createOperatorBot(sandbox);
    const callersFile = createCallersFile(formatCallersFile({ agent: {}, anna: { may_approve: true } }));
    const oldVariables = { HQ_MCP_CALLERS_FILE: callersFile.path, HQ_MCP_OPERATOR_TELEGRAM_IDS: '7' };
    const setup = startWizard(formatPanelOnlyFile() + formatEnvFile(oldVariables), {
      ...NO_HETZNER,
      HQ_MCP_TELEGRAM_API_BASE: env.HQ_MCP_TELEGRAM_API_BASE,
    });
    await setup.answerPrompts(['Which systems'], ["panel's address"], ["panel's API token"], ['Mode:']);
    await setup.respondToPrompt('Pair a Telegram', 'y');
    await setup.answerPrompts(['token of a new bot', sandbox.telegram.customerBot.token]);
    await setup.answerPrompts(['Try again'], ['token of a new bot', bot.token]);
    await setup.respondToPrompt('Waiting up to', '');
    const [, code] = /\?start=(\w+)/.exec(setup.readScreen())!;
    bot.sendUserMessage(666, '/start');
    bot.sendUserMessage(667, `/start ${code}`, -100);
    bot.sendUserMessage(42, `/start ${code}`);
    await setup.answerPrompts(['id 42, your account'], ['Which caller'], ['anything else']);
    expect(await setup.exited).toBe(0);
    expect(setup.readVariables()).toMatchObject({
      HQ_MCP_OPERATOR_BOT_TOKEN: bot.token,
      HQ_MCP_OPERATOR_TELEGRAM_IDS: 'anna:42,7',
    });
    expect(setup.readScreen()).toContain('the bot has a webhook');
    expect(setup.readScreen()).not.toContain(bot.token);
  },
);
