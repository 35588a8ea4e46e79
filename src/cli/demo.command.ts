import { type Client, connectInMemory } from '../mcp/in-memory-client.js';
import { LegacyServerFactory } from '../mcp/legacy-server.factory.js';
import { McpModule } from '../mcp/mcp.module.js';
import { type PlanSummary, formatPlanText } from '../plan/plan-views.js';
import { createProcessCaller } from '../toolkit/caller.js';
import type { NextCall } from '../toolkit/index.js';
import { createApplicationContext } from './application-context.js';
import { runOutageScenario } from './demo/outage-scenario.js';
import { callTool, printLines } from './demo/transcript.js';
import { withSandbox } from './launch.js';

/** The fields of the results that the demo prints. */
interface Diagnosis {
  verdict: string;
  summary: string;
  next: [NextCall];
  client: { user_id: number; full_name: string };
  payments: { last: { date: string; money: number } };
  services: {
    user_service_id: number;
    name: string;
    status: string;
    task: { status: string; error: string };
    panel: { username: string };
  }[];
}

interface ConfirmResult {
  verification: { outcome: string };
}

interface AuditReport {
  counts: Record<string, number>;
  coverage: Record<'services' | 'panelUsers', { read: number }>;
}

export function runDemo(): Promise<void> {
  return withSandbox({ LOG_LEVEL: 'warn', HQ_MCP_MODE: 'rw' }, async (settings, sandbox) => {
    const app = await createApplicationContext(settings, McpModule);
    const client = await connectInMemory(
      app.get(LegacyServerFactory).createServer(createProcessCaller(settings, 'stdio')),
    );
    try {
      await runScenario(client, sandbox.cases.fakeSuccess.login);
      await runOutageScenario(app, client, sandbox);
    } finally {
      await client.close();
      await app.close();
    }
  });
}

async function runScenario(client: Client, login: string | undefined): Promise<void> {
  printLines('Simulated systems are running, and an MCP client is connected to hq-mcp.', '');
  printLines(`${login} writes: "I paid, and I have no config."`);
  const diagnosis = await callTool<Diagnosis>(client, 'client_diagnose', { query: login });
  printDiagnosis(diagnosis);

  const [repair] = diagnosis.next;
  const plan = await callTool<PlanSummary>(client, repair.tool, repair.arguments);
  printLines(formatPlanText(plan).replace(/^/gm, '  '), '  Nothing has changed yet.');
  const applied = await callTool<ConfirmResult>(client, 'ops_confirm', { plan_id: plan.plan_id });
  printLines(`  outcome  ${applied.verification.outcome}`);
  printLines(
    `  verdict  ${(await callTool<Diagnosis>(client, 'client_diagnose', { query: login })).verdict}`,
  );

  printLines('', 'Is anyone else affected?');
  const { counts, coverage } = await callTool<AuditReport>(client, 'sync_audit', {});
  printLines(`  read     ${coverage.services.read} services and ${coverage.panelUsers.read} panel users`);
  printLines(...Object.entries(counts).map(([bucket, count]) => `  ${String(count).padEnd(8)} ${bucket}`));
}

function printDiagnosis({ verdict, summary, client, payments, services }: Diagnosis): void {
  printLines(`  verdict  ${verdict}: ${summary}`, `  client   ${client.user_id}, ${client.full_name}`);
  printLines(`  paid     ${payments.last.money} at ${payments.last.date}`);
  for (const { user_service_id, name, status, task, panel } of services) {
    printLines(`  service  ${user_service_id}, ${name}: ${status}`);
    printLines(`  task     ${task.status}, wrapping "${task.error}"`, `  panel    no user ${panel.username}`);
  }
}
