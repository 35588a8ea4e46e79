import { Command, InvalidArgumentError } from 'commander';
import { VERSION } from '../settings/package-info.js';
import { SettingsError } from '../settings/settings-error.js';
import { CommandError } from './command-error.js';
import { addHelpNotes } from './help.js';
import type { LaunchOptions } from './launch.js';

const SANDBOX_HELP = 'use simulated systems, with separate state and no real credential';

/** Each command is imported only when it is the one being run. */
function buildProgram(): Command {
  const program = new Command('hq-mcp')
    .description('Lets an AI agent run a VPN business. Without a command, it serves MCP over stdio.')
    .version(VERSION)
    .option('--sandbox', SANDBOX_HELP)
    .configureHelp({ showGlobalOptions: true })
    .showHelpAfterError()
    .action(async () => (await import('./stdio.command.js')).serveStdio(getLaunchOptions()));
  const getLaunchOptions = (): LaunchOptions => program.opts();

  program
    .command('http')
    .description('serve /mcp, the REST facade and the probes')
    .action(async () => (await import('./http.command.js')).serveHttp(getLaunchOptions()));

  program
    .command('worker')
    .description('run jobs and schedules without serving')
    .action(async () => (await import('./jobs/worker.command.js')).runWorker(getLaunchOptions()));

  program
    .command('jobs')
    .description("list the jobs, or follow one's progress")
    .argument('[job_id]', 'follow this job until it finishes or pauses')
    .option('--members', "print the job's items as lines of JSON")
    .option('--search <text>', 'with --members: an id, or part of a name')
    .option('--status <status>', 'with --members: left_out, pending, applied, skipped, failed, unknown, ...')
    .option('--json', 'print the current state as JSON, and exit')
    .action(async (jobId: string | undefined, options: object) =>
      (await import('./jobs/jobs.command.js')).showJobs(jobId, { ...getLaunchOptions(), ...options }),
    );

  program
    .command('setup')
    .description('connect your systems, step by step; needs a terminal')
    .action(async () => (await import('./setup/setup.command.js')).runSetup(getLaunchOptions()));

  program
    .command('doctor')
    .description('check the settings, the systems, the token scopes and the store')
    .option('--json', 'print the checks as JSON')
    .action(async (options: object) =>
      (await import('./doctor/doctor.command.js')).runDoctor({ ...getLaunchOptions(), ...options }),
    );

  program
    .command('tools')
    .description("list the tools, or show one tool's arguments and result; needs no settings")
    .argument('[name]', 'the tool to describe')
    .option('--all', 'include the tools that these settings leave out')
    .option('--json', 'print JSON, with the JSON Schema of the arguments and, for one tool, of the result')
    .action(async (name: string | undefined, options: object) =>
      (await import('./tools/tools.command.js')).showTools(name, { ...getLaunchOptions(), ...options }),
    );

  program
    .command('call')
    .description('make one call and print its result')
    .argument('<tool>', 'a name from `hq-mcp tools`')
    .argument('[json]', 'the arguments as a JSON object, or - to read them from stdin')
    .option('--json', 'print a plan as JSON on a terminal too')
    .action(async (tool: string, json: string | undefined, options: object) =>
      (await import('./call.command.js')).callTool(tool, json, { ...getLaunchOptions(), ...options }),
    );

  program
    .command('approve')
    .description('approve or reject a waiting plan; needs a terminal')
    .argument('[plan_id]', 'without it, choose among the waiting plans')
    .option(
      '--url <server>',
      'decide on a running server, with HQ_MCP_APPROVER_TOKEN or a token that you type',
    )
    .action(async (planId: string | undefined, { url }: { url?: string }) =>
      (await import('./approve.command.js')).approvePlan(planId, url),
    );

  program
    .command('token')
    .description('print a new token, and its hash for the callers file')
    .action(async () => (await import('./token.command.js')).printToken());

  program
    .command('settle')
    .description('record whether a write with an unknown outcome took effect; needs a terminal')
    .argument(
      '[plan_id]',
      'or a job_id, for all of its items; without it, choose among the unclosed attempts',
    )
    .action(async (planId?: string) => (await import('./settle.command.js')).settleAttempt(planId));

  program
    .command('secret')
    .description('show a password that Hetzner returned only once; needs a terminal')
    .argument('<name>', 'from the result of the write')
    .action(async (name: string) => (await import('./secret.command.js')).showSecret(name));

  const journal = program.command('journal').description('work with the journal of plans and writes');
  journal
    .command('search')
    .description('print the matching records as lines of JSON, newest first')
    .option('--target-id <id>', 'the id of any subject of a write')
    .option('--target-type <type>', 'the type of that id: client, service, account, host, node, ...')
    .option('--target-system <system>', 'shm, remna or hetzner')
    .option('--tool <name>', 'the tool that made the plan')
    .option('--plan-id <id>', 'one plan')
    .option('--since <time>', 'ISO 8601, with an offset')
    .option('--until <time>', 'ISO 8601, with an offset')
    .option('--limit <n>', 'at most 500 records; 50 by default')
    .option('--offset <n>', 'records to skip')
    .action(async (options: Record<string, string>) =>
      (await import('./journal.command.js')).searchJournal(options),
    );
  journal
    .command('export')
    .description('print every record as a line of JSON, oldest first')
    .action(async () => (await import('./journal.command.js')).exportJournal());

  const state = program.command('state').description('move the state, or change its key');
  state
    .command('copy')
    .description('move all state from SQLite to the empty database in HQ_MCP_DATABASE_URL')
    .action(async () => (await import('./state.command.js')).runStateCopy());
  state
    .command('rotate-key')
    .description('re-encrypt backups from HQ_MCP_PREVIOUS_STORE_KEY to HQ_MCP_STORE_KEY')
    .action(async () => (await import('./state.command.js')).runKeyRotation());

  program
    .command('demo')
    .description('solve "paid, but has no config" against simulated systems')
    .option('--console', "serve the operator's console on them instead")
    .action(async (options: { console?: boolean }) =>
      options.console
        ? (await import('./demo/console-demo.js')).runConsoleDemo()
        : (await import('./demo.command.js')).runDemo(),
    );

  program
    .command('sandbox')
    .description('serve the simulated systems, and print the settings that connect to them')
    .option('--clients <n>', 'number of simulated clients', createIntegerParser(200_000), 200)
    .option('--seed <n>', 'seed of the generated data', createIntegerParser(2 ** 31))
    .option('--latency-ms <n>', 'delay of every response', createIntegerParser(60_000))
    .action(async (options: object) => (await import('./sandbox.command.js')).serveSandbox(options));

  return addHelpNotes(program);
}

function createIntegerParser(max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Expected an integer from 0 to ${max}, in digits only.`);
  };
}

export async function runProgram(argv: string[]): Promise<void> {
  try {
    await buildProgram().parseAsync(argv);
  } catch (error) {
    if (!(error instanceof SettingsError || error instanceof CommandError)) throw error;
    const hint =
      error instanceof SettingsError
        ? 'hint: `hq-mcp setup` asks for the settings, and .env.example describes them all; --sandbox needs none of the backends\n'
        : '';
    process.stderr.write(`${error.message.replace(/^/gm, 'fatal: ')}\n${hint}`);
    process.exitCode = 1;
  }
}
