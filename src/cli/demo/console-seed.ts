import type { INestApplicationContext } from '@nestjs/common';
import { range } from 'es-toolkit';
import { HOUR_MS } from '../../common/time.js';
import { OnlineCountRepository } from '../../features/infrastructure/reachability/online-count.repository.js';
import { Monitor } from '../../features/monitoring/monitor.js';
import { CallerName } from '../../http/auth/remote-caller.js';
import { ApprovalService } from '../../plan/approval/approval.service.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { Settings } from '../../settings/settings.js';
import { createProcessCaller } from '../../toolkit/caller.js';
import { ToolExecutor } from '../../toolkit/tool-executor.js';

const HISTORY_HOURS = 48;
const TEMPLATE =
  'Hello, {{ user.full_name }}!\n\nYour subscription ends soon.\nTop up your balance to stay connected.\n';

/** Leaves waiting plans, an approved job and an incident, as an agent and a failing node would. */
export async function seedConsole(app: INestApplicationContext, sandbox: Sandbox): Promise<void> {
  const { cases, panel, shm } = sandbox;
  const settings = app.get(Settings);
  const agent = createProcessCaller(settings, 'mcp', CallerName.fromEntry('agent'));
  const callTool = async (name: string, input: object): Promise<Record<string, unknown>> => {
    const outcome = await app.get(ToolExecutor).executeCall(agent, name, { ...input });
    if (!outcome.ok) throw new Error(`The demo's call of ${name} failed: ${outcome.error.message}`);
    return outcome.data;
  };
  const submitPlan = async (name: string, input: object, reason: string): Promise<string> => {
    const { plan_id } = await callTool(name, input);
    await callTool('ops_confirm', { plan_id, apply_when_approved: true, reason });
    return String(plan_id);
  };
  const submitGrant = async (days: number, withinDays: number, reason: string): Promise<string> => {
    const { segment_id } = await callTool('segment_create', { filter: { expiring_within_days: withinDays } });
    return submitPlan('job_create', { tool: 'service_grant_days', arguments: { days }, segment_id }, reason);
  };

  const jobId = await submitGrant(1, 3, 'A day for those whom the maintenance affected');
  await submitGrant(2, 14, 'A loyalty gift before the renewal');
  shm.templates.set('reminder', { id: 'reminder', data: TEMPLATE, settings: null });
  await submitPlan(
    'template_edit',
    { id: 'reminder', body: TEMPLATE.replace('soon', 'on {{ us.expire }}') },
    'Customers ask for the date',
  );
  const [retiredNode, failedNode] = panel.fleet.nodes;
  await submitPlan(
    'node_manage',
    { action: 'disable', uuid: retiredNode?.uuid },
    'Its host announced maintenance',
  );
  const { userId, userServiceId } = cases.healthy;
  await submitPlan(
    'service_lifecycle',
    { action: 'stop', user_id: userId, user_service_id: userServiceId },
    'The customer asked to pause the subscription',
  );
  await app
    .get(ApprovalService)
    .approvePlan(jobId, createProcessCaller(settings, 'rest', CallerName.fromEntry('operator')));

  await seedOnlineHistory(app.get(OnlineCountRepository), sandbox);
  if (failedNode) failedNode.usersOnline = 0;
  // An incident opens on the second failed check.
  await app.get(Monitor).runCycle('light');
  await app.get(Monitor).runCycle('light');
}

async function seedOnlineHistory(counts: OnlineCountRepository, { panel }: Sandbox): Promise<void> {
  for (const hoursAgo of range(1, HISTORY_HOURS)) {
    const dailyFactor = 0.7 + 0.3 * Math.cos((2 * Math.PI * hoursAgo) / 24);
    const samples = panel.fleet.nodes.map(({ uuid, usersOnline }) => ({
      nodeUuid: uuid,
      usersOnline: Math.round(usersOnline * dailyFactor),
      sampleClass: 'normal' as const,
    }));
    await counts.addSamples(samples, Date.now() - hoursAgo * HOUR_MS);
  }
}
