import { join } from 'node:path';
import type { Environment } from '../../settings/environment.js';
import { USER_DIRECTORIES } from '../../settings/user-directories.js';
import { PACKAGE_ROOT } from '../../settings/package-info.js';

export interface LaunchConfig {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

const SERVER_NAME = 'hq';

/** Absolute paths, because a desktop client has neither the shell's PATH nor its variables. */
export function buildLaunchConfig(settingsPath: string, env: Environment): LaunchConfig {
  const isDefaultPath =
    settingsPath === join(PACKAGE_ROOT, '.env') ||
    (settingsPath === join(USER_DIRECTORIES.config, '.env') && !env.XDG_CONFIG_HOME && !env.HQ_MCP_ENV_FILE);
  return {
    command: process.execPath,
    args: [join(PACKAGE_ROOT, 'dist', 'main.js')],
    env: isDefaultPath ? undefined : { HQ_MCP_ENV_FILE: settingsPath },
  };
}

/** Returns each client's configuration, keyed by its destination. No snippet contains a credential. */
export function buildClientSnippets(launch: LaunchConfig): Record<string, string> {
  const { command, args, env } = launch;
  const variables = Object.entries(env ?? {});
  const json = JSON.stringify;
  const common = json({ mcpServers: { [SERVER_NAME]: launch } });
  return {
    // `--env` takes any number of values, so another option must stand between it and the name.
    'Claude Code: run': [
      'claude mcp add',
      ...variables.map(([name, value]) => `--env ${quoteShellArgument(`${name}=${value}`)}`),
      `--scope user ${SERVER_NAME} --`,
      ...[command, ...args].map(quoteShellArgument),
    ].join(' '),
    'Claude Desktop: claude_desktop_config.json (Settings, Developer, Edit Config)': common,
    'Codex: ~/.codex/config.toml': [
      `[mcp_servers.${SERVER_NAME}]`,
      `command = ${json(command)}`,
      `args = ${json(args)}`,
      ...variables.map(([name, value]) => `env.${name} = ${json(value)}`),
    ].join('\n'),
    'opencode: ~/.config/opencode/opencode.json (before version 2, leave out the "servers" level)': json({
      mcp: { servers: { [SERVER_NAME]: { type: 'local', command: [command, ...args], environment: env } } },
    }),
    'Cursor: ~/.cursor/mcp.json': common,
    'VS Code: .vscode/mcp.json': json({ servers: { [SERVER_NAME]: { type: 'stdio', ...launch } } }),
  };
}

function quoteShellArgument(argument: string): string {
  if (/^[\w@%+=:,./-]+$/.test(argument)) return argument;
  return process.platform === 'win32' ? `"${argument}"` : `'${argument.replaceAll("'", `'\\''`)}'`;
}
