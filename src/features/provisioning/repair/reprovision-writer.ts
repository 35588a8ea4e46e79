import { Injectable } from '@nestjs/common';
import { attemptAsync } from 'es-toolkit';
import { computeHash } from '../../../common/hash.js';
import { type Draft, NO_EFFECTS, type VerificationResult } from '../../../plan/index.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import type { CreateEvent } from '../../../shm/api/event.repository.js';
import { type Task, TaskRepository } from '../../../shm/api/task.repository.js';
import {
  createAccessChange,
  createClientSubject,
  createServiceSubject,
} from '../../../shm/domain/subjects.js';
import { getEventName, toTaskSummary } from '../../../shm/domain/tasks/task-state.js';
import { type NextCall, type ReadContext, ToolError } from '../../../toolkit/index.js';
import { CategoryClassifier } from '../../identity/link/category-classifier.js';
import { selectProvisioningTasks } from '../diagnosis/tasks.js';
import { CreateEventFinder } from './create-event-finder.js';
import { type RepairAddress, RepairTargetReader, type ServiceIds } from './repair-target-reader.js';
import { TaskMonitor } from './task-monitor.js';

export interface ReprovisionChange extends RepairAddress {
  action: 'reprovision';
  /** Any later CREATE in the history is a new run. */
  lastAttemptId: number;
}

/** Templates see the name in upper case, but only the exact name `CREATE` sets the service's status to ACTIVE. */
const STATUS_NEUTRAL_EVENT_NAME = 'create';

/** Reruns a service's CREATE event in SHM, at most once. */
@Injectable()
export class ReprovisionWriter {
  constructor(
    private readonly spool: TaskRepository,
    private readonly clients: ClientRepository,
    private readonly targetReader: RepairTargetReader,
    private readonly eventFinder: CreateEventFinder,
    private readonly categoryClassifier: CategoryClassifier,
    private readonly taskMonitor: TaskMonitor,
  ) {}

  async draftReprovision(
    context: ReadContext,
    ids: ServiceIds,
    eventId?: number,
  ): Promise<Draft<ReprovisionChange, CreateEvent>> {
    const [{ address, service, expectedUsername, storage, accounts }, queue, history, client] =
      await Promise.all([
        this.targetReader.readTarget(context, ids),
        this.spool.listQueuedByClientId(ids.user_id),
        this.spool.listHistoryByClientId(ids.user_id),
        this.clients.requirePayer(ids.user_id),
      ]);
    const [queuedTask] = selectProvisioningTasks(ids.user_service_id, queue);
    if (queuedTask)
      throw new ToolError(
        'precondition_failed',
        `task_id=${queuedTask.id} of user_service_id=${ids.user_service_id} is still ${queuedTask.status}`,
        {
          remedy: 'Wait for it, or use retry.',
        },
      );
    // The script would give a stopped service a working account, without a charge.
    if (service.status !== 'ACTIVE')
      throw new ToolError(
        'precondition_failed',
        `user_service_id=${ids.user_service_id} is ${service.status}, and must be ACTIVE`,
      );
    if (accounts.length > 0)
      throw new ToolError(
        'precondition_failed',
        `user_service_id=${ids.user_service_id} already has a panel account`,
        {
          remedy: 'If its stored link is missing or stale, use relink.',
        },
      );

    const categories = await this.categoryClassifier.getRules([service.category]);
    const hasForeignKeys = storage.hasTunnelConfig || storage.link?.isFromPanel === false;
    // The script would replace the keys of a working service.
    if (
      categories.isOtherProduct(service.category) ||
      (hasForeignKeys && !categories.expectsAccount(service.category))
    )
      throw new ToolError(
        'precondition_failed',
        `user_service_id=${ids.user_service_id} is of category ${JSON.stringify(service.category)}, which gets no panel account`,
        { remedy: 'If it should get one, list the category in HQ_MCP_PANEL_CATEGORIES.' },
      );

    const event = await this.eventFinder.findProvisioningEvent(service.category, eventId);
    const lastAttempt = findLatestCreateTask(history, ids);
    const before = {
      ...ids,
      status: service.status,
      panel_user: null,
      stored_link: storage.link ? 'stale' : 'missing',
    };
    return {
      target: { system: 'shm', id: ids.user_service_id },
      subjects: [createClientSubject(client), createServiceSubject(service)],
      effects: {
        ...NO_EFFECTS,
        accessRestored: [createAccessChange(service, 'The missing panel account is created.')],
      },
      locks: [`shm:client:${ids.user_id}`],
      before: { ...before, error: lastAttempt?.error ?? undefined },
      after: { ...ids, panel_user: expectedUsername, event_id: event.id },
      diff: [{ path: 'panel_user', from: null, to: expectedUsername }],
      preconditions: { ...before, event: computeHash(event), lastAttempt: lastAttempt?.id },
      sideEffects: [
        Boolean(lastAttempt?.error) &&
          'The last run failed, and this one will too unless the cause has been fixed.',
        !categories.expectsAccount(service.category) &&
          'It is not known that this category gets a panel account. If it is another product, the script may replace its working keys.',
        storage.link !== null &&
          'The old link stays invalid, and the script may leave it in storage; relink replaces it.',
        `SHM runs event ${event.id} again, with all that its script does. Nothing is charged, and the expiry stays.`,
        'It runs once: a task that fails or does not start is deleted, and not retried.',
        'The client must add the new link to their app.',
      ].filter((effect) => effect !== false),
      undo: { possible: false, note: 'The new account stays. Stopping the service disables it.' },
      change: { action: 'reprovision', ...address, lastAttemptId: lastAttempt?.id ?? 0 },
      payload: event,
    };
  }

  async performReprovision(change: ReprovisionChange, event: CreateEvent): Promise<void> {
    const { user_id, user_service_id } = change;
    try {
      await this.spool.enqueueCreateEvent(user_id, user_service_id, {
        ...event,
        kind: 'UserService',
        name: STATUS_NEUTRAL_EVENT_NAME,
      });
    } finally {
      // After a lost response too, since the task may have been queued.
      await this.deleteUnfinishedTask(change);
    }
  }

  /** SHM retries a failed task without limit, even after the service has been stopped. */
  private async deleteUnfinishedTask(ids: ServiceIds): Promise<void> {
    const task = findLatestCreateTask(await this.spool.listQueuedByClientId(ids.user_id), ids);
    if (!task) return;
    await this.taskMonitor.waitForWorker(task.id);
    const [error, unfinished] = await attemptAsync(() => this.spool.findQueuedTask(task.id));
    if (error || unfinished) await this.spool.deleteTask(task.id, ids.user_id);
  }

  async verifyReprovision(change: ReprovisionChange): Promise<VerificationResult> {
    const { action, user_id, user_service_id } = change;
    // The queue first: once the task has left it, what is read next is final.
    const queued = findLatestCreateTask(await this.spool.listQueuedByClientId(user_id), change);
    const [state, history] = await Promise.all([
      this.targetReader.readState(change),
      this.spool.listHistoryByClientId(user_id),
    ]);
    const task =
      queued ??
      findLatestCreateTask(
        history.filter(({ id }) => id > change.lastAttemptId),
        change,
      );
    const observed = {
      action,
      user_id,
      user_service_id,
      ...state,
      task: task
        ? { ...toTaskSummary(task), id: task.spool_id ?? task.id, ...(!queued && { runs_again: false }) }
        : null,
    };

    if (state.stored_link === 'current' && !state.problem) return { effect: 'whole', observed };
    if (queued && observed.task?.runs_again) {
      const pause: NextCall = {
        tool: 'provisioning_repair',
        arguments: { action: 'pause', task_id: queued.id },
        why: 'The task is still queued, and SHM would retry it even after a stop',
      };
      return { effect: 'under_way', observed, next: [pause] };
    }
    const diagnose: NextCall = {
      tool: 'client_diagnose',
      arguments: { query: String(user_id) },
      why: 'See why the service still does not work',
    };
    if (!state.panel_user) return { effect: queued ? 'part' : 'none', observed, next: [diagnose] };
    const relink: NextCall = {
      tool: 'provisioning_repair',
      arguments: { action: 'relink', user_id, user_service_id },
      why: "Store the new account's link",
    };
    return { effect: 'part', observed, next: [state.stored_link === 'current' ? diagnose : relink] };
  }
}

function findLatestCreateTask(newestFirst: Task[], { user_service_id }: ServiceIds): Task | undefined {
  return selectProvisioningTasks(user_service_id, newestFirst).find(
    (task) => getEventName(task) === 'CREATE',
  );
}
