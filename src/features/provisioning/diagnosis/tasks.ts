import * as z from 'zod';
import type { Task } from '../../../shm/api/task.repository.js';
import { getAgeMinutes, getEventName, isProvisioning } from '../../../shm/domain/tasks/task-state.js';

export {
  getAgeMinutes,
  getEventName,
  getTaskState,
  type TaskState,
} from '../../../shm/domain/tasks/task-state.js';

export const TASK_VIEW = z.lazy(() =>
  z.object({
    id: z.number(),
    status: z.string(),
    minutes: z.number().describe('Since it was queued'),
    event: z.string().nullable(),
    periodic: z.boolean(),
    httpStatus: z.number().nullable(),
    error: z.string().nullable(),
    template_id: z.string().optional().describe('The template that a failed task ran'),
    server_id: z.number().optional().describe('The server that a failed task ran on'),
  }),
);

export type TaskView = z.infer<typeof TASK_VIEW>;

export function selectProvisioningTasks(userServiceId: number, tasks: readonly Task[]): Task[] {
  return tasks.filter((task) => task.user_service_id === userServiceId && isProvisioning(task));
}

export function getTemplateId({ event, settings }: Task): string | undefined {
  return event?.settings?.template_id ?? settings?.template_id ?? undefined;
}

export function toTaskView(task: Task): TaskView {
  const { id, status, httpStatus, error } = task;
  return {
    id,
    status,
    minutes: getAgeMinutes(task),
    event: getEventName(task),
    periodic: Boolean(task.event?.period),
    httpStatus,
    error,
    template_id: (error && getTemplateId(task)) || undefined,
    server_id: (error && task.settings?.server_id) || undefined,
  };
}
