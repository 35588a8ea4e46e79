import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pick } from 'es-toolkit';
import { type Environment, readEnvironment } from '../settings/environment.js';
import { SettingsError } from '../settings/settings-error.js';
import { Settings } from '../settings/settings.js';
import { findUnknownVariables } from '../settings/variable-names.js';
import type { VariableName } from '../settings/variables.js';
import type { Sandbox } from '../sandbox/sandbox.js';

export interface LaunchOptions {
  sandbox?: boolean;
}

/** The variables that apply with `--sandbox`. The others describe or connect to a real installation. */
const SANDBOX_ALLOWED_VARIABLES =
  /^(HQ_MCP_(MODE|PROFILE|MONITOR|BOT_|TOOLSETS|OUTPUT_SCHEMAS|DENY_|APPROVAL|HTTP_|CALLERS?_|PUBLIC_|DRAIN_|BUDGET_|MAX_|MESSAGES?_|CALL_|SCAN_|IMAGE_|DEPLOYMENT_)|HETZNER_(READ_ONLY|DENY_TOOLS)|LOG_LEVEL|MCP_SERVE_|MAX_OUTPUT_BYTES)/;

/** Runs `command` with the settings of the environment, or with those of an embedded sandbox if `sandbox` is set. */
export async function withSettings(
  { sandbox }: LaunchOptions,
  command: (settings: Settings) => Promise<void>,
): Promise<void> {
  const env = readEnvironment();
  if (!sandbox) return command(Settings.parseEnvironment(env));
  // Checked before filtering, which would drop a mistyped name.
  const problems = findUnknownVariables(env);
  if (problems.length > 0) throw new SettingsError(problems);
  const allowedNames = Object.keys(env).filter((name) => SANDBOX_ALLOWED_VARIABLES.test(name));
  return withSandbox(pick(env, allowedNames), command);
}

export async function withSandbox(
  env: Environment,
  command: (settings: Settings, sandbox: Sandbox) => Promise<void>,
): Promise<void> {
  const { startSandbox } = await import('../sandbox/sandbox.js');
  const [sandbox, stateDirectory] = await Promise.all([
    startSandbox(),
    mkdtemp(join(tmpdir(), 'hq-mcp-sandbox-')),
  ]);
  try {
    const state = { HQ_MCP_STATE_DIR: stateDirectory } satisfies Partial<Record<VariableName, string>>;
    await command(Settings.parseEnvironment({ ...env, ...sandbox.env, ...state }), sandbox);
  } finally {
    await Promise.all([sandbox.close(), rm(stateDirectory, { recursive: true, force: true })]);
  }
}

/** The listeners are never removed, so that a repeated signal does not end the process during a write. */
export function waitForStopSignal(): Promise<unknown> {
  return new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
}
