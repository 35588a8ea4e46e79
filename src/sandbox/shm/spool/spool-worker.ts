import type { Billing } from '../billing/billing.js';
import type { ServiceEvents } from '../billing/service-events.js';
import type { ShmDatabase } from '../db/database.js';
import type { ServerRow, TaskRow } from '../db/rows.js';
import { toNumber, toObject, toText, type JsonObject } from '../json.js';
import type { TaskOutcome } from './http-exchange.js';
import type { HttpTransport } from './http-transport.js';
import type { LocalTransport } from './local-transport.js';
import type { SpoolQueue } from '../db/spool-queue.js';
import { sendTelegram } from './telegram-transport.js';

const MAX_RETRY_DELAY_SECONDS = 900;

export function buildAttemptTiming(startedMs: number, finishedMs: number): JsonObject {
  return {
    pid: 1204,
    started: startedMs / 1000,
    finished: finishedMs / 1000,
    duration: (finishedMs - startedMs) / 1000,
  };
}

/** Runs due tasks one at a time, and writes a history row for each attempt. */
export class SpoolWorker {
  private running: Promise<void> = Promise.resolve();

  constructor(
    private readonly db: ShmDatabase,
    private readonly queue: SpoolQueue,
    private readonly billing: Billing,
    private readonly events: ServiceEvents,
    private readonly transport: HttpTransport,
    private readonly localTransport: LocalTransport,
  ) {
    queue.setDueListener((taskId) => {
      this.running = this.running.then(() => this.runAttempt(taskId));
    });
  }

  private async runAttempt(taskId: number): Promise<void> {
    const task = this.db.spool.getRow(taskId);
    if (!task || task.status === 'PAUSED') return;

    const startedMs = this.db.clock.now();
    const server = this.findTaskServer(task);
    const { status, response } = await this.performTask(task, server).catch(
      (error: unknown): TaskOutcome => ({
        status: 'STUCK',
        response: { error: String(error) },
      }),
    );
    const delayed = status === 'FAIL' ? Math.min((task.delayed || 1) * 3, MAX_RETRY_DELAY_SECONDS) : 0;
    this.db.spool.updateRow(task, { status, response, delayed, executed: this.db.getCurrentTime() });
    this.db.history.insertRow({
      ...task,
      spool_id: task.id,
      response: { ...response, spool: buildAttemptTiming(startedMs, this.db.clock.now()) },
      settings: server ? { ...task.settings, server_id: server.server_id } : task.settings,
    });
    if (status === 'FAIL') this.queue.scheduleTask(task, delayed * 1000);
    if (status === 'SUCCESS') this.finishTask(task);
  }

  private async performTask(task: TaskRow, server: ServerRow | undefined): Promise<TaskOutcome> {
    if (task.event.method === 'activate_services') return this.processUnpaidServices(task);
    if (task.event.kind === 'Jobs') return { status: 'SUCCESS', response: { msg: 'successful' } };
    if (task.settings?.transport === 'telegram') return sendTelegram(this.db, task);
    if (this.db.serverGroups.getRow(toNumber(task.event.server_gid))?.transport === 'local')
      return this.localTransport.sendTask(task);
    if (!server) return { status: 'STUCK', response: { error: 'Server not exists' } };
    if (server.transport !== 'http') return { status: 'STUCK', response: { error: 'Transport not exists' } };
    return this.transport.sendTask(task, server);
  }

  private processUnpaidServices(task: TaskRow): TaskOutcome {
    const affected = this.billing.processUnpaidServices(task.user_id);
    return affected
      ? { status: 'SUCCESS', response: { msg: `affected services: [${affected.join(',')}]` } }
      : { status: 'FAIL', response: { error: 'Некоторые услуги в статусе: "PROGRESS", ждем...' } };
  }

  private finishTask(task: TaskRow): void {
    const period = toNumber(task.event.period);
    if (period) this.db.spool.updateRow(task, { status: 'DELAYED', delayed: period });
    else this.db.spool.removeRow(task);

    const service = this.db.services.getRow(toNumber(task.settings?.user_service_id));
    // Case-sensitive: a hand-queued `create` runs the script and leaves the status alone.
    if (service) this.events.completeEvent(service, toText(task.event.name));
  }

  private findTaskServer({ settings, event }: TaskRow): ServerRow | undefined {
    const serverId = settings?.server_id ?? toObject(event.settings)?.server_id;
    if (serverId) return this.db.servers.getRow(toNumber(serverId));
    const groupId = toNumber(event.server_gid);
    return this.db.servers.listRows().find((server) => server.enabled && server.server_gid === groupId);
  }
}
