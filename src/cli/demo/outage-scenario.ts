import type { INestApplicationContext } from '@nestjs/common';
import { attemptAsync, delay } from 'es-toolkit';
import { getCurrentTime } from '../../common/time.js';
import type { JobView } from '../../jobs/job-views.js';
import { ACTIVE_STATUSES, hasStatus } from '../../jobs/job.js';
import { BackgroundTasks } from '../../jobs/schedules/background-tasks.js';
import { JobRepository } from '../../jobs/storage/job.repository.js';
import type { Client } from '../../mcp/in-memory-client.js';
import { ApprovalService } from '../../plan/approval/approval.service.js';
import type { PlanOutput } from '../../plan/write-output.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import { Settings } from '../../settings/settings.js';
import { createProcessCaller } from '../../toolkit/caller.js';
import { callTool, printLines } from './transcript.js';

const NODE = 'NL-1';
const CUSTOMER_COUNT = 30;
const POLL_INTERVAL_MS = 50;

export async function runOutageScenario(
  app: INestApplicationContext,
  client: Client,
  { panel, telegram, smtp }: Sandbox,
): Promise<void> {
  const yesterday = getCurrentTime().subtract({ days: 1 });
  const nodeUuid = panel.fleet.nodes.find(({ name }) => name === NODE)?.uuid ?? '';
  for (const { id } of panel.users.listRows().slice(0, CUSTOMER_COUNT))
    panel.usage.addUsage(id, nodeUuid, yesterday.epochMilliseconds, 2 ** 30);

  const day = yesterday.toPlainDate().toString();
  const message = 'Sorry for the outage. We have added 2 days, or their value as a bonus.';
  const outage = { node: NODE, from: `${day}T09:00Z`, to: `${day}T15:00Z`, days: 2, message };
  printLines('', `${NODE} was down for six hours yesterday.`);
  const plan = await callTool<PlanOutput>(client, 'outage_compensate', outage);
  printPlan(plan);

  const { plan_id } = plan;
  await callTool(client, 'ops_confirm', { plan_id, apply_when_approved: true });
  printLines('  It waits for a person. The demo approves it, as `hq-mcp approve` would.');
  const tasks = app.get(BackgroundTasks);
  tasks.startTasks('stdio');
  try {
    const operator = createProcessCaller(app.get(Settings), 'cli', 'terminal:demo');
    await app.get(ApprovalService).approvePlan(plan_id, operator);
    while (hasStatus(await app.get(JobRepository).getJob(plan_id), ACTIVE_STATUSES))
      await delay(POLL_INTERVAL_MS);
  } finally {
    await tasks.stopTasks();
  }
  const { status, counts } = await callTool<JobView>(client, 'job_status', { job_id: plan_id });
  printLines(
    `  status   ${status}`,
    `  applied  ${counts.applied} grants and messages`,
    `  told     ${telegram.customerBot.messages.length} by Telegram, ${smtp.mails.length} by email`,
  );

  printLines('', 'A colleague repeats it for the whole day.');
  const repeat = { node: NODE.toLowerCase(), from: day, to: day, days: 2 };
  const [refusal] = await attemptAsync<unknown, Error>(() => callTool(client, 'outage_compensate', repeat));
  printLines(`  ${refusal?.message}`);
}

function printPlan({ job, stakes, approval }: PlanOutput): void {
  for (const { tool, included, left_out } of job?.steps ?? []) {
    printLines(`  ${String(included).padEnd(8)} ${tool}`);
    for (const [reason, count] of Object.entries(left_out))
      printLines(`           left out ${count}: ${reason}`);
  }
  printLines(`  worth    ${stakes.amount}`, `  approval ${approval?.reason}`);
}
