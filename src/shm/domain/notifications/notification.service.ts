import { Injectable } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import type { DateRange } from '../../../toolkit/index.js';
import type { Page, PageRequest } from '../../../upstream/page.js';
import { type ServerGroup, ServerRepository } from '../../api/server.repository.js';
import { type Task, type TaskQuery, TaskRepository } from '../../api/task.repository.js';
import { getEventName } from '../tasks/task-state.js';
import { classifyDelivery } from './delivery.js';
import type { Delivery } from './notification.schema.js';
import { RecentHistory } from './recent-history.js';

export interface NotificationAttempt extends Delivery {
  task: Task;
  transport: string | null;
  template: { id: string; source: 'event' | 'task' } | null;
  isNotification: boolean;
}

export interface UndeliveredMessages {
  /** The last attempt of each, newest first. */
  undelivered: NotificationAttempt[];
  /** False when the period holds more attempts than are read; `undelivered` is then a lower bound. */
  complete: boolean;
}

const MESSAGE_TRANSPORTS = new Set(['telegram', 'mail']);
const SCRIPT_TRANSPORTS = new Set(['ssh', 'http']);
const LIFECYCLE_EVENTS = new Set(['CREATE', 'PROLONGATE', 'BLOCK', 'ACTIVATE', 'REMOVE', 'CHANGED_TARIFF']);

/** Reads the task history as notification attempts. */
@Injectable()
export class NotificationService {
  constructor(
    private readonly tasks: TaskRepository,
    private readonly servers: ServerRepository,
    private readonly recentHistory: RecentHistory,
  ) {}

  /** A page of all attempts, newest first: SHM cannot filter for notifications. */
  async listAttempts(
    query: TaskQuery & { period?: DateRange },
    pageRequest: PageRequest,
  ): Promise<Page<NotificationAttempt>> {
    const [{ rows, total }, groups] = await Promise.all([
      this.tasks.listHistory(query, pageRequest),
      this.servers.listGroups(),
    ]);
    return { rows: rows.map((task) => classifyAttempt(task, groups)), total };
  }

  /** Across all clients. Excludes a message that a retry delivered. */
  async listUndelivered(from: Temporal.ZonedDateTime): Promise<UndeliveredMessages> {
    const [{ rows, complete }, groups] = await Promise.all([
      this.recentHistory.listSince(from),
      this.servers.listGroups(),
    ]);
    return {
      undelivered: selectLastAttempts(rows.map((task) => classifyAttempt(task, groups))).filter(
        (each) => each.isNotification && each.verdict === 'UNDELIVERED',
      ),
      complete,
    };
  }
}

export function selectLastAttempts(newestFirst: readonly NotificationAttempt[]): NotificationAttempt[] {
  return uniqBy(newestFirst, ({ task }) => task.spool_id ?? task);
}

function classifyAttempt(task: Task, groups: readonly ServerGroup[]): NotificationAttempt {
  const { event, settings, response } = task;
  const group = groups.find(({ group_id }) => group_id === event?.server_gid);
  const transport = settings?.transport ?? event?.settings?.transport ?? group?.transport ?? null;
  const template = getTemplate(task);
  // A provisioning event names its script as a template too. `ok` identifies a response of Telegram's API.
  const isProvisioningTask =
    LIFECYCLE_EVENTS.has(getEventName(task) ?? '') &&
    SCRIPT_TRANSPORTS.has(transport ?? '') &&
    !response?.delivery &&
    typeof response?.response?.ok !== 'boolean';
  const isNotification =
    MESSAGE_TRANSPORTS.has(transport ?? '') || (template !== null && !isProvisioningTask);
  return { task, transport, template, isNotification, ...classifyDelivery(task, transport) };
}

function getTemplate({ event, settings }: Task): NotificationAttempt['template'] {
  if (event?.settings?.template_id) return { id: event.settings.template_id, source: 'event' };
  return settings?.template_id ? { id: settings.template_id, source: 'task' } : null;
}
