import { Injectable } from '@nestjs/common';
import { attemptAsync, pick } from 'es-toolkit';
import { type Draft, NO_EFFECTS, type VerificationResult } from '../../../plan/index.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { type Service, ServiceRepository } from '../../../shm/api/service.repository.js';
import { type Task, TaskRepository } from '../../../shm/api/task.repository.js';
import { ActivationForecastService } from '../../../shm/domain/billing/activation-forecast.service.js';
import { createClientSubject, createServiceSubject } from '../../../shm/domain/subjects.js';
import {
  getEventName,
  getTaskScope,
  isActivation,
  isProvisioning,
  toTaskSummary,
} from '../../../shm/domain/tasks/task-state.js';
import { ToolError } from '../../../toolkit/index.js';
import {
  createTaskSubject,
  getPauseEffects,
  getRetryEffects,
  GRANTING_EVENTS,
  REVOKING_EVENTS,
} from './task-effects.js';
import { TaskMonitor } from './task-monitor.js';

export interface TaskChange {
  action: 'retry' | 'resume' | 'pause';
  task_id: number;
  /** Any later row in the history is a new run. */
  lastAttemptId: number;
  /** Set when no PROGRESS status keeps the service from being stopped while SHM retries the task. */
  runsOnce?: boolean;
}

/** Retries, resumes or pauses a queued task. */
@Injectable()
export class TaskWriter {
  constructor(
    private readonly taskMonitor: TaskMonitor,
    private readonly services: ServiceRepository,
    private readonly spool: TaskRepository,
    private readonly clients: ClientRepository,

    private readonly forecast: ActivationForecastService,
  ) {}

  async draftChange(action: TaskChange['action'], task_id: number): Promise<Draft<TaskChange>> {
    const [task, lastAttempt] = await Promise.all([
      this.spool.findQueuedTask(task_id),
      this.spool.findLastAttempt(task_id),
    ]);
    if (!task)
      throw new ToolError('target_not_found', `task_id=${task_id} is not in the queue`, {
        remedy: 'A finished task cannot be run again. For a service without an account, use reprovision.',
      });
    const [service] = await this.services.listByIds(
      task.user_service_id === null ? [] : [task.user_service_id],
    );
    const isPause = action === 'pause';
    if (service && !isPause) await this.rejectReactivation(task, service);
    const client =
      task.user_id === null || getTaskScope(task) === 'jobs'
        ? null
        : await this.clients.findById(task.user_id);
    const activation =
      client && task.event?.method === 'activate_services'
        ? await this.forecast.predictActivation(await this.clients.requirePayer(client.user_id))
        : undefined;
    const services = service ? [service] : [...(activation?.started ?? []), ...(activation?.removed ?? [])];
    const context = { task, service, activation };
    const runsOnce = !isPause && isActivation(task) && service?.status === 'ACTIVE';
    return {
      target: { system: 'shm', id: task_id },
      subjects: [
        createTaskSubject(task),
        ...(client ? [createClientSubject(client)] : []),
        ...services.map(createServiceSubject),
      ],
      effects: { ...NO_EFFECTS, ...(isPause ? getPauseEffects(context) : getRetryEffects(context)) },
      locks: [`shm:client:${task.user_id}`],
      before: { ...toTaskSummary(task), ...pick(task, ['created', 'executed']) },
      after: { id: task_id, status: isPause ? 'PAUSED' : 'NEW' },
      preconditions: { ...pick(task, ['status', 'user_service_id']), serviceStatus: service?.status },
      sideEffects: isPause
        ? listPauseSideEffects(task)
        : listRetrySideEffects(task, service?.status, runsOnce),
      undo: isPause
        ? { possible: true, note: 'Undoing queues the task, which then runs at once.' }
        : { possible: false, note: 'The effects of a task cannot be undone.' },
      change: { action, task_id, lastAttemptId: lastAttempt?.id ?? 0, runsOnce },
    };
  }

  async performChange({ action, task_id, runsOnce }: TaskChange): Promise<void> {
    if (action === 'pause') return this.spool.pauseTask(task_id);
    try {
      await this.spool.retryTask(task_id);
      await this.taskMonitor.waitForWorker(task_id);
    } finally {
      if (runsOnce) await this.pauseIfPending(task_id);
    }
  }

  private async pauseIfPending(taskId: number): Promise<void> {
    const [error, task] = await attemptAsync(() => this.spool.findQueuedTask(taskId));
    if (error || (task && toTaskSummary(task).runs_again)) await this.spool.pauseTask(taskId);
  }

  /** Rejects a task that would give access to a service that is stopped, or that a later task is stopping. */
  private async rejectReactivation(task: Task, { user_id, user_service_id, status }: Service): Promise<void> {
    const event = getEventName(task) ?? '';
    if (!GRANTING_EVENTS.has(event) || status === 'ACTIVE') return;
    // SHM raises this one for a stopped service too.
    if (event === 'CHANGED_TARIFF') return;
    const isBeingStopped = (await this.spool.listQueuedByClientId(user_id)).some(
      (other) =>
        other.user_service_id === user_service_id &&
        other.id > task.id &&
        REVOKING_EVENTS.has(getEventName(other) ?? ''),
    );
    if (status === 'PROGRESS' && !isBeingStopped) return;
    throw new ToolError(
      'precondition_failed',
      `user_service_id=${user_service_id} is ${isBeingStopped ? 'being stopped' : status}, and ${event} task ${task.id} would give it access without a charge`,
      { remedy: 'To start a stopped service, use service_lifecycle activate, and then retry the task.' },
    );
  }

  async verifyChange({ action, task_id, lastAttemptId }: TaskChange): Promise<VerificationResult> {
    const queued = await this.spool.findQueuedTask(task_id);
    const observed = { action, task_id, task: queued && toTaskSummary(queued) };
    if (action === 'pause') return { effect: queued?.status === 'PAUSED' ? 'whole' : 'none', observed };
    if (queued?.status === 'NEW') return { effect: 'under_way', observed };

    const run = await this.spool.findLastAttempt(task_id);
    if (!run || run.id <= lastAttemptId) return { effect: 'none', observed };
    const hasSucceeded = run.status === 'SUCCESS' && run.error === null;
    return {
      effect: hasSucceeded ? 'whole' : 'part',
      observed: {
        run: hasSucceeded ? 'succeeded' : 'failed_again',
        ...observed,
        task: { ...toTaskSummary(run), id: task_id },
      },
    };
  }
}

function listPauseSideEffects(task: Task): string[] {
  return [
    getTaskScope(task) === 'jobs' && 'The job stops for every client.',
    isProvisioning(task) &&
      'A service that waits for it stays in PROGRESS, and cannot be stopped or deleted.',
    'It does not run again until it is resumed.',
  ].filter((effect) => effect !== false);
}

function listRetrySideEffects(task: Task, serviceStatus: string | undefined, runsOnce: boolean): string[] {
  return [
    runsOnce && 'It runs once, and is paused if it fails, so that it cannot undo a later stop.',
    serviceStatus === 'REMOVED' && 'The service has been removed, and the task still runs.',
    task.status === 'SUCCESS' && 'It has already succeeded once.',
    getTaskScope(task) === 'jobs' && 'The job runs now, for every client that it covers.',
    'The task runs again from its start, with any message that it sends.',
    task.error !== null && 'It fails the same way unless the cause has been fixed.',
  ].filter((effect) => effect !== false);
}
