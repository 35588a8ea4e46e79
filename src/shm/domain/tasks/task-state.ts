import * as z from 'zod';
import { MINUTE_MS } from '../../../common/time.js';
import type { Task } from '../../api/task.repository.js';

export type TaskState = 'stuck' | 'failed' | 'paused' | 'pending' | 'succeeded' | 'other';

export const TASK_SUMMARY = z.lazy(() =>
  z.object({
    id: z.number(),
    user_id: z.number().nullable(),
    user_service_id: z.number().nullable(),
    scope: z.enum(['services', 'accounts', 'jobs']),
    event_kind: z.string().nullable(),
    event_title: z.string().nullable(),
    event_name: z.string().nullable(),
    status: z.string(),
    minutes: z.number().describe('Since it was queued'),
    runs_again: z.boolean().describe('Without manual action'),
    error: z.string().nullable(),
  }),
);

export type TaskSummary = z.infer<typeof TASK_SUMMARY>;

export type TaskScope = TaskSummary['scope'];

/** These only send messages, so their failure does not affect access. */
const NOTIFICATION_EVENTS = new Set(['CHANGED', 'FORECAST', 'NOT_ENOUGH_MONEY', 'PAYMENT', 'BONUS']);

const JOB_KINDS = new Set(['Jobs', 'Cloud::Jobs']);
const CLOCK_SKEW_MINUTES = 2;

export function isProvisioning(task: Task): boolean {
  return task.user_service_id !== null && !isNotification(task);
}

export function isNotification(task: Task): boolean {
  return NOTIFICATION_EVENTS.has(getEventName(task) ?? '');
}

/** Whether its success gives the account access, whatever the service's status is by then. */
export function isActivation(task: Task): boolean {
  return getEventName(task) === 'CREATE' || getEventName(task) === 'ACTIVATE';
}

export function getEventName(task: Task): string | null {
  return task.event?.name?.toUpperCase() ?? null;
}

export function getAgeMinutes(task: Task): number {
  return Math.trunc((Date.now() - Date.parse(task.created)) / MINUTE_MS);
}

export function getTaskState(task: Task, stuckMinutes: number): TaskState {
  switch (task.status) {
    case 'STUCK':
      return 'stuck';
    case 'NEW':
      return getAgeMinutes(task) >= stuckMinutes ? 'stuck' : 'pending';
    case 'DELAYED':
      return task.event?.period ? 'other' : 'pending';
    case 'FAIL':
      return 'failed';
    case 'PAUSED':
      return 'paused';
    case 'SUCCESS':
      return 'succeeded';
    default:
      return 'other';
  }
}

export function hasFutureTimestamp(task: Task): boolean {
  return getAgeMinutes(task) <= -CLOCK_SKEW_MINUTES;
}

export function getTaskScope(task: Task): TaskScope {
  if (task.user_service_id !== null) return 'services';
  return JOB_KINDS.has(task.event?.kind ?? '') ? 'jobs' : 'accounts';
}

export function toTaskSummary(task: Task): TaskSummary {
  const { id, user_id, user_service_id, event, status, error } = task;
  return {
    id,
    user_id,
    user_service_id,
    scope: getTaskScope(task),
    event_kind: event?.kind ?? null,
    event_title: event?.title ?? null,
    event_name: event?.name ?? null,
    status,
    minutes: getAgeMinutes(task),
    runs_again: status === 'SUCCESS' ? Boolean(event?.period) : ['NEW', 'FAIL', 'DELAYED'].includes(status),
    error,
  };
}
