import { BackgroundTasks } from '../../src/jobs/schedules/background-tasks.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { Store } from '../../src/store/store.js';
import { connectHq, type Env, type Hq } from './hq.js';
import { waitUntil } from './wait-until.js';
import { createPlan } from './writes.js';

type ToolCaller = Pick<Hq, 'callTool'>;

/** As `hq-mcp` does over stdio. Without it, a confirmed job stays queued. */
export function startJobRunner({ app }: Pick<Hq, 'app'>) {
  app.get(BackgroundTasks).startTasks('stdio');
}

export async function connectWithJobRunner(env: Env) {
  const hq = await connectHq(env);
  startJobRunner(hq);
  return hq;
}

/** Does at once what a waiter does after 10 seconds without a heartbeat. Every other process must have exited. */
export async function timeOutLeases({ app }: Pick<Hq, 'app'>) {
  await (await app.get(Store).getDatabase()).deleteFrom('hq_locks').execute();
}

export async function createSegment(hq: ToolCaller, filter: object): Promise<string> {
  return (await hq.callTool('segment_create', { filter })).segment_id;
}

export async function planJob(hq: Hq, tool: string, args: object, filter: object) {
  return createPlan(hq, 'job_create', { tool, arguments: args, segment_id: await createSegment(hq, filter) });
}

/** Returns the `job_status` once the job has finished, paused or been planned. */
export function waitForJob(hq: ToolCaller, { job_id }: { job_id: string }) {
  return waitUntil(async () => {
    const job = await hq.callTool('job_status', { job_id });
    return !['assessing', 'queued', 'running'].includes(job.status) && job;
  });
}

export async function runPlannedJob(hq: ToolCaller, { plan_id }: { plan_id: string }) {
  return waitForJob(hq, await hq.callTool('ops_confirm', { plan_id }));
}

export async function runJob(...args: Parameters<typeof planJob>) {
  return runPlannedJob(args[0], await planJob(...args));
}

/** Active top-level services, of distinct clients, to which free days can be granted. */
export function listRenewingServices({ shm, cases }: Sandbox, count: number): any[] {
  const seededIds = new Set(Object.values(cases).map(({ userId }) => userId));
  const services = shm.services
    .listRows()
    .filter(
      ({ status, parent, next, auto_bill, user_id }) =>
        status === 'ACTIVE' && !parent && !next && auto_bill && !seededIds.has(user_id),
    );
  return [...new Map(services.map((service) => [service.user_id, service])).values()].slice(0, count);
}

/** How many free periods of `days` each service has in SHM. */
export function countFreePeriods({ shm }: Sandbox, services: { user_service_id: number }[], days: number) {
  const periods = shm.withdrawals
    .listRows()
    .filter(({ months, total }) => Number(months) === days / 100 && Number(total) === 0);
  const periodsByService = Map.groupBy(periods, ({ user_service_id }) => user_service_id);
  return services.map(({ user_service_id }) => periodsByService.get(user_service_id)?.length ?? 0);
}

export function toServiceFilter(services: { user_service_id: number }[]) {
  return { user_service_ids: services.map(({ user_service_id }) => user_service_id) };
}
