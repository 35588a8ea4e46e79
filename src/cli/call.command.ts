import { text } from 'node:stream/consumers';
import { AlertDispatcher } from '../features/alerts/alert-dispatcher.js';
import { type PlanSummary, formatPlanText } from '../plan/plan-views.js';
import { parseArguments } from '../toolkit/arguments/parse-arguments.js';
import { createProcessCaller } from '../toolkit/caller.js';
import type { Degraded, Progress, Warning } from '../toolkit/read-context.js';
import { type Outcome, ToolExecutor } from '../toolkit/tool-executor.js';
import { createApplicationContext } from './application-context.js';
import { limitHeapGrowth } from './heap.js';
import { type LaunchOptions, withSettings } from './launch.js';
import { withStatusLine } from './status-line.js';

interface CallOptions extends LaunchOptions {
  json?: boolean;
}

type PlanResult = PlanSummary & { hint: string; warnings: Warning[]; degraded: Degraded[] };

export async function callTool(tool: string, json: string | undefined, options: CallOptions): Promise<void> {
  const argumentsJson = json === '-' ? await text(process.stdin) : json;
  // Overrides the LOG_LEVEL of the settings file, which is meant for the server, but not that of the environment.
  if (process.stderr.isTTY) process.env.LOG_LEVEL ||= 'error';

  return withSettings(options, async (settings) => {
    const app = await createApplicationContext(settings);
    limitHeapGrowth();
    const executor = app.get(ToolExecutor);
    const caller = createProcessCaller(settings, 'cli');
    const outcome = await withStatusLine(`Calling ${tool}…`, (showStatus) =>
      Promise.resolve(argumentsJson)
        .then(parseArguments)
        .then((args) =>
          executor.executeCall(caller, tool, args, {
            onProgress: (progress) => showStatus(formatProgress(progress)),
          }),
        )
        .catch((error: unknown) => executor.toFailedOutcome(error, caller)),
    );

    process.stdout.write(`${formatOutcome(outcome, options)}\n`);
    // An attempted write whose status is not `applied` is a failure too.
    if (
      !outcome.ok ||
      ('verification' in outcome.data && !['applied', 'started'].includes(String(outcome.data.status)))
    )
      process.exitCode = 1;
    // No other process may be running to announce a plan that this call left waiting.
    if (caller.mode === 'rw') await app.get(AlertDispatcher).flushAlerts();
    await app.close();
  });
}

function formatProgress({ message, progress, total }: Progress): string {
  return `${message}: ${progress}${total === undefined ? '' : ` of ${total}`}`;
}

function formatOutcome(outcome: Outcome, { json, sandbox }: CallOptions): string {
  const result = outcome.ok ? outcome.data : { error: outcome.error };
  if (!process.stdout.isTTY) return JSON.stringify(result);
  if (json || !outcome.ok || outcome.data.status !== 'plan' || outcome.data.job)
    return JSON.stringify(result, null, 2);

  const plan = outcome.data as unknown as PlanResult;
  return [
    formatPlanText(plan),
    ...plan.warnings.map(({ code, message }) => `Warning, ${code}: ${message}`),
    ...plan.degraded.map(({ withheld, reason }) => `Not read: ${withheld} (${reason})`),
    '',
    ...(sandbox
      ? [
          'This sandbox stops when the command exits. To confirm plans, connect to a running `hq-mcp sandbox`.',
        ]
      : [
          plan.hint,
          `To apply it before ${plan.expiresAt}:`,
          `  hq-mcp call ops_confirm '${JSON.stringify({ plan_id: plan.plan_id })}'`,
        ]),
  ].join('\n');
}
