import type { Command } from 'commander';

/** Text appended to `--help`, by command name. */
const HELP_NOTES: Record<string, string> = {
  'hq-mcp': `First steps:
  hq-mcp demo     see it work, with no credentials
  hq-mcp setup    connect your own systems`,
  setup: `It tests each credential against the live system, saves the settings with mode 0600, backs up the
old file, and prints the configuration for your MCP client. Enter keeps the current value.

Example, for a second installation:
  HQ_MCP_ENV_FILE=~/staging.env hq-mcp setup`,
  doctor: `It sends only reads to your systems.
Exit status: 0 when every check passes, 1 for a problem, 2 for warnings only.

Example:
  hq-mcp doctor --json | jq '.checks[] | select(.remedy)'`,
  tools: `Examples:
  hq-mcp tools
  hq-mcp tools client_diagnose`,
  call: `On a terminal it shows progress, and prints a plan as a diff. In a pipe it prints one line of JSON.
Exit status: 1 when the call fails, or when an attempted write has a status other than "applied".

Examples:
  hq-mcp call platform_probe --sandbox
  hq-mcp call client_diagnose '{"query":"anna@example.com"}'
  hq-mcp call client_diagnose - < arguments.json`,
  http: `It listens on HQ_MCP_HTTP_HOST and HQ_MCP_HTTP_PORT, 127.0.0.1:42480 unless they are set.

Example:
  HQ_MCP_HTTP_TOKENS=staff:$(openssl rand -hex 24) hq-mcp http --sandbox`,
  approve: `It shows the plan's diff and asks for a typed decision. Approving does not apply the plan: its author
confirms it afterwards. Run it with the server's settings.`,
  settle: `It shows the backend's current state and asks whether the write took effect. Until then an identical
write is rejected. \`hq-mcp doctor\` lists the unclosed attempts.`,
  secret: `The password is omitted from the tool's result, so that no model sees it. Run it with the server's settings.`,
  demo: `It needs no settings and touches no real system.`,
  sandbox: `Example:
  hq-mcp sandbox > /tmp/sandbox.env &
  HQ_MCP_ENV_FILE=/tmp/sandbox.env hq-mcp doctor`,
};

export function addHelpNotes(program: Command): Command {
  for (const command of [program, ...program.commands]) {
    const note = HELP_NOTES[command.name()];
    if (note) command.addHelpText('after', `\n${note}`);
  }
  return program;
}
