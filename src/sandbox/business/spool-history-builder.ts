import { buildTaskRow } from '../shm/db/defaults.js';
import type { AttemptRow, ServiceRow, TaskRow } from '../shm/db/rows.js';
import { compareValues } from '../shm/list/conditions.js';
import type { ShmState } from '../shm/shm-state.js';
import { classifyOutcome, type RemoteResponse, type TaskOutcome } from '../shm/spool/http-exchange.js';
import { buildAttemptTiming } from '../shm/spool/spool-worker.js';
import { parseShmTime, toShmTime } from '../shm/time.js';
import { DAY_MS } from '../units.js';
import type { Catalogue, ProvisioningEvent } from './catalogue.js';
import { PROVISIONING_HEADERS, PROVISIONING_URL } from './conventions.js';

const HISTORY_RETENTION_MS = 30 * DAY_MS;
const ATTEMPT_MS = 180;
const RETRY_DELAYS_SECONDS = [3, 9, 27];

const BAD_GATEWAY: RemoteResponse = { code: 502, body: '*NOT_JSON* Length: 150' };

/** Builds the history of finished provisioning tasks, and the tasks that are still queued. */
export class SpoolHistoryBuilder {
  private readonly attempts: Omit<AttemptRow, 'id'>[] = [];

  constructor(
    private readonly shm: ShmState,
    private readonly catalogue: Catalogue,
    private readonly nowMs: number,
  ) {}

  /** Adds the history row of a task that received `response` and left the queue. */
  addFinishedTask(
    service: ServiceRow,
    event: ProvisioningEvent,
    atMs: number,
    response: RemoteResponse,
  ): void {
    if (this.nowMs - atMs > HISTORY_RETENTION_MS) return;
    const task = Object.assign(this.buildTask(service, event, toShmTime(atMs)), {
      id: this.shm.spool.skipId(),
    });
    this.recordAttempt(task, this.buildOutcome(task, response), atMs);
  }

  /** Adds a CREATE task that the worker has not started. */
  addQueuedTask(service: ServiceRow): TaskRow {
    return this.shm.spool.insertRow(this.buildTask(service, 'CREATE', service.created));
  }

  addStuckTask(service: ServiceRow): TaskRow {
    const task = this.addQueuedTask(service);
    this.recordAttempt(
      task,
      { status: 'STUCK', response: { error: 'Server not exists' } },
      parseShmTime(task.created),
    );
    return task;
  }

  addFailingTask(service: ServiceRow): TaskRow {
    const task = this.addQueuedTask(service);
    let atMs = parseShmTime(task.created);
    for (const delay of RETRY_DELAYS_SECONDS) {
      task.delayed = delay;
      this.recordAttempt(task, this.buildOutcome(task, BAD_GATEWAY), atMs);
      atMs += delay * 1000;
    }
    return task;
  }

  commitRows(): void {
    this.attempts.sort((left, right) => compareValues(left.created, right.created));
    for (const row of this.attempts) this.shm.history.insertRow(row);
  }

  private buildTask(service: ServiceRow, event: ProvisioningEvent, created: string): Omit<TaskRow, 'id'> {
    const settings = { user_service_id: service.user_service_id };
    return buildTaskRow(service.user_id, this.catalogue.events[event], settings, created);
  }

  private buildOutcome(task: TaskRow, response: RemoteResponse): TaskOutcome {
    const request = {
      url: PROVISIONING_URL,
      method: 'post',
      headers: PROVISIONING_HEADERS,
      content: JSON.stringify({ event: task.event.name, usi: task.settings?.user_service_id }),
      content_type: null,
      timeout: 10,
      verify_hostname: 1,
    };
    return classifyOutcome(request, response);
  }

  private recordAttempt(task: TaskRow, { status, response }: TaskOutcome, atMs: number): void {
    Object.assign(task, { status, response, executed: toShmTime(atMs) });
    this.attempts.push({
      ...task,
      spool_id: task.id,
      response: { spool: buildAttemptTiming(atMs, atMs + ATTEMPT_MS), ...response },
      settings: { server_id: this.catalogue.serverId, ...task.settings },
    });
  }
}
