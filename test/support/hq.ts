import 'reflect-metadata';
import { existsSync, mkdtempSync, rmSync, statfsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { createApplicationContext } from '../../src/cli/application-context.js';
import { connectInMemory } from '../../src/mcp/in-memory-client.js';
import { LegacyServerFactory } from '../../src/mcp/legacy-server.factory.js';
import { McpModule } from '../../src/mcp/mcp.module.js';
import { Settings } from '../../src/settings/settings.js';
import { createProcessCaller } from '../../src/toolkit/caller.js';
import { validateResults } from './output-validation.js';
import { installStateTemplate } from './state-template.js';
import { Tap } from './tap.js';

export type Env = Record<string, string | undefined>;
export type Hq = Awaited<ReturnType<typeof openHq>>;

const BASE_URLS = { shm: 'SHM_BASE_URL', remna: 'REMNA_BASE_URL', hetzner: 'HETZNER_API_BASE' } as const;

/** Prefers Linux's tmpfs, where `fsync` is free. A container's default of 64 MB is too small. */
function getStateRoot() {
  const tmpfs = existsSync('/dev/shm') ? statfsSync('/dev/shm') : undefined;
  return tmpfs && tmpfs.bavail * tmpfs.bsize > 2 ** 30 ? '/dev/shm' : tmpdir();
}

export function createTemporaryDirectory(parentDirectory = tmpdir()) {
  return mkdtempSync(join(parentDirectory, 'hq-mcp-test-'));
}

/** Starts a tap in front of each configured backend, and creates a temporary state directory. */
export async function startTaps(env: Env) {
  if (env.HETZNER_API_TOKEN && !env.HETZNER_API_BASE)
    throw new Error(
      'HETZNER_API_TOKEN is set without HETZNER_API_BASE, which would call the real Hetzner API',
    );
  if (
    Object.keys(env).some((name) => name.endsWith('_BOT_TOKEN') && env[name]) &&
    !env.HQ_MCP_TELEGRAM_API_BASE
  )
    throw new Error(
      'A bot token is set without HQ_MCP_TELEGRAM_API_BASE, which would call the real Telegram',
    );
  const taps = {} as Record<keyof typeof BASE_URLS, Tap>;
  const stateDirectory = createTemporaryDirectory(getStateRoot());
  const tappedEnv: Env = { LOG_LEVEL: 'error', HQ_MCP_STATE_DIR: stateDirectory, ...env };
  for (const [system, variable] of Object.entries(BASE_URLS)) {
    if (!env[variable]) continue;
    taps[system] = await Tap.open(env[variable]);
    tappedEnv[variable] = taps[system].url;
  }
  return {
    ...taps,
    env: tappedEnv,
    taps: Object.values(taps),
    listRequests: () => Object.values(taps).flatMap((tap) => tap.requests),
    listWrites: () => Object.values(taps).flatMap((tap) => tap.writes),
    closeTaps() {
      for (const tap of Object.values(taps)) tap.close();
      rmSync(stateDirectory, { recursive: true, force: true });
    },
  };
}

/** An unknown tool is a protocol error. As a result, it can be compared with the other refusals. */
function toNotFoundResult(error: any) {
  if (error.code !== -32_602 || error.data?.code !== 'not_found') throw error;
  return {
    isError: true,
    content: [{ type: 'text', text: error.message.replace('MCP error -32602: ', '') }],
  };
}

/** Whether the application will probably open a store, and in the directory that `startTaps` created. */
function needsStateTemplate(env: Env) {
  const storeVariables = ['HQ_MCP_STATE_DIR', 'HQ_MCP_SNAPSHOT_DIR', 'HQ_MCP_DATABASE_URL'];
  return env.HQ_MCP_MODE === 'rw' && !storeVariables.some((name) => name in env);
}

/** Starts the application with a real MCP client connected. The caller must close it. */
export async function openHq(env: Env, customClient?: Client) {
  const backends = await startTaps(env);
  if (needsStateTemplate(env)) await installStateTemplate(backends.env.HQ_MCP_STATE_DIR!);
  const settings = Settings.parseEnvironment(backends.env);
  const app = await createApplicationContext(settings, McpModule);
  validateResults(app);
  const client = await connectInMemory(
    app.get(LegacyServerFactory).createServer(createProcessCaller(settings, 'stdio')),
    customClient,
  );
  const tryTool = (name: string, args: object = {}): Promise<any> =>
    client
      .callTool({ name, arguments: { ...args } }, undefined, { timeout: 180_000 })
      .catch(toNotFoundResult);

  return {
    ...backends,
    app,
    client,
    tryTool,
    /** Returns the result of a call that must succeed. */
    async callTool(name: string, args: object = {}): Promise<any> {
      const result = await tryTool(name, args);
      if (result.isError) throw new Error(result.content[0].text);
      return JSON.parse(result.content[0].text);
    },
    /** Returns the error text of a call that must fail without sending a write. */
    async expectToolError(name: string, args: object = {}): Promise<string> {
      const writesBefore = backends.listWrites().length;
      const result = await tryTool(name, args);
      expect(result).toMatchObject({ isError: true });
      expect(backends.listWrites()).toHaveLength(writesBefore);
      return result.content[0].text;
    },
    async close() {
      await client.close();
      await app.close();
      backends.closeTaps();
    },
  };
}

const openResources: { close(): unknown }[] = [];

afterEach(async () => {
  await Promise.all(openResources.splice(0).map((resource) => resource.close()));
});

export function registerCleanup<T extends { close(): unknown }>(resource: T): T {
  openResources.push(resource);
  return resource;
}

/** Like `openHq`, but closed when the test ends. */
export async function connectHq(env: Env, customClient?: Client) {
  return registerCleanup(await openHq(env, customClient));
}

export function getWarningCodes(result: { warnings: { code: string }[] }) {
  return result.warnings.map(({ code }) => code);
}
