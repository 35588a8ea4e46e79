import { statSync } from 'node:fs';
import type { INestApplicationContext } from '@nestjs/common';
import { findEnvFilePath, readEnvironment } from '../../settings/environment.js';
import { VERSION } from '../../settings/package-info.js';
import { SettingsError } from '../../settings/settings-error.js';
import { Settings } from '../../settings/settings.js';
import { SECRET_VARIABLES } from '../../settings/variables.js';
import { createProcessCaller } from '../../toolkit/caller.js';
import { ToolListing } from '../../toolkit/tool-listing.js';
import { type LaunchOptions, withSettings } from '../launch.js';
import { withStatusLine } from '../status-line.js';
import { checkAlerts } from './alert-checks.js';
import { checkChannels } from './channel-checks.js';
import { type Check, formatCheck, runChecks } from './check.js';
import { checkReadModel } from './read-model-checks.js';
import { checkInstallation } from './installation-checks.js';
import { describeWriteScopes } from './scope-checks.js';
import { checkState } from './state-checks.js';
import { checkPrefix, checkSystem } from './system-checks.js';

const EXIT_STATUS = { ok: 0, problem: 1, warning: 2 };
const WORLD_ACCESS_MASK = 0o006;

export async function runDoctor(options: LaunchOptions & { json?: boolean }): Promise<void> {
  const checks: Check[] = [
    {
      name: 'hq-mcp',
      status: 'ok',
      summary: `version ${VERSION}, on Node ${process.versions.node}.`,
      facts: { version: VERSION, node: process.versions.node },
    },
  ];
  try {
    await withSettings(options, async (settings) => {
      const file = options.sandbox ? undefined : findEnvFilePath(process.env);
      const pendingChecks = runChecks(settings, async (app) => [
        checkSettings(app, file),
        ...(await checkDependencies(app)),
      ]);
      checks.push(...(await withStatusLine('Checking…', () => pendingChecks)));
    });
  } catch (error) {
    if (!(error instanceof SettingsError)) throw error;
    const remedy = 'Run `hq-mcp setup`, or correct the variable; .env.example describes every setting.';
    for (const { variable, expected } of error.problems)
      checks.push({ name: 'Settings', status: 'problem', summary: `${variable}: ${expected}.`, remedy });
  }

  const status =
    (['problem', 'warning'] as const).find((severity) => checks.some((check) => check.status === severity)) ??
    'ok';
  process.stdout.write(
    `${options.json ? JSON.stringify({ status, checks }) : checks.map(formatReportLine).join('\n')}\n`,
  );
  process.exitCode = EXIT_STATUS[status];
}

async function checkDependencies(app: INestApplicationContext): Promise<Check[]> {
  const settings = app.get(Settings);
  const systems = await Promise.all(settings.backends.map((backend) => checkSystem(app, backend)));
  const usable = settings.backends.filter((_, index) => systems[index]?.[0]?.status === 'ok');
  const hasBothSystems = usable.includes('shm') && usable.includes('remna');
  const [prefix, installation, channels, state] = await Promise.all([
    hasBothSystems ? checkPrefix(app) : [],
    hasBothSystems ? checkInstallation(app) : [],
    checkChannels(app),
    checkState(app),
  ]);
  return [
    ...systems.flat(),
    ...describeWriteScopes(app),
    ...prefix,
    ...installation,
    ...(await checkReadModel(app, usable)),
    ...channels,
    ...(await checkAlerts(app)),
    ...state,
  ];
}

function checkSettings(app: INestApplicationContext, file: string | undefined): Check {
  const name = 'Settings';
  const caller = createProcessCaller(app.get(Settings), 'cli');
  const { mode, profile } = caller;
  const facts = { file: file ?? null, mode, profile };
  if (file && hasWorldAccessibleSecrets(file)) {
    const summary = `${file} contains credentials, and is accessible to every user of this machine.`;
    return { name, status: 'warning', summary, remedy: `Run \`chmod 600 ${file}\`.`, facts };
  }
  const toolCount = app.get(ToolListing).listTools(caller).length;
  const summary = `${file ?? 'no file'}; mode ${mode}, profile ${profile}, ${toolCount} tools.`;
  return { name, status: 'ok', summary, facts };
}

function hasWorldAccessibleSecrets(file: string): boolean {
  if (process.platform === 'win32' || !(statSync(file).mode & WORLD_ACCESS_MASK)) return false;
  const fileVariables = readEnvironment({ HQ_MCP_ENV_FILE: file });
  return SECRET_VARIABLES.some((name) => fileVariables[name]);
}

function formatReportLine(check: Check): string {
  const indent = 'unchecked  '.length;
  return check.status.padEnd(indent) + formatCheck(check).replaceAll('\n', `\n${' '.repeat(indent)}`);
}
