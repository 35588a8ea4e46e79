import type { Effects, Subject } from '../../../plan/index.js';
import type { Service } from '../../../shm/api/service.repository.js';
import type { Task } from '../../../shm/api/task.repository.js';
import { getEventName, isNotification, toTaskSummary } from '../../../shm/domain/tasks/task-state.js';
import type { Activation } from '../../../shm/domain/billing/activation-forecast.service.js';
import { createAccessChange, createServiceSubject } from '../../../shm/domain/subjects.js';

export const GRANTING_EVENTS = new Set(['CREATE', 'ACTIVATE', 'PROLONGATE', 'CHANGED_TARIFF']);
export const REVOKING_EVENTS = new Set(['BLOCK', 'REMOVE']);

export interface TaskContext {
  task: Task;
  service: Service | undefined;
  /** Set for an `activate_services` task. */
  activation: Activation | undefined;
}

export function createTaskSubject(task: Task): Subject {
  return {
    system: 'shm',
    type: 'task',
    id: task.id,
    name: task.event?.title ?? getEventName(task) ?? 'task',
  };
}

export function getRetryEffects(context: TaskContext): Partial<Effects> {
  const { task, service, activation } = context;
  if (activation) return activation.effects;
  if (!isPredictable(context)) return getUnpredictableEffects(task);
  const event = getEventName(task) ?? '';
  if (!service || service.status === 'REMOVED') return {};
  const description = `The ${event} task runs.`;
  if (GRANTING_EVENTS.has(event)) return { accessRestored: [createAccessChange(service, description)] };
  if (!REVOKING_EVENTS.has(event)) return {};
  const removal = {
    subject: createServiceSubject(service),
    description: 'It deletes a service permanently.',
  };
  return {
    accessRemoved: [createAccessChange(service, description)],
    irreversible: event === 'REMOVE' ? [removal] : [],
  };
}

export function getPauseEffects(context: TaskContext): Partial<Effects> {
  const { task, service, activation } = context;
  if (!activation && !isPredictable(context)) return getUnpredictableEffects(task);
  if (!toTaskSummary(task).runs_again) return {};
  if (activation) {
    const description = 'The payment does not start the service.';
    return {
      accessRemoved: activation.started.map((startedService) =>
        createAccessChange(startedService, description, 'paid'),
      ),
    };
  }
  const event = getEventName(task) ?? '';
  if (service && GRANTING_EVENTS.has(event))
    return { accessRemoved: [createAccessChange(service, `The ${event} task no longer reaches the panel.`)] };
  if (!service || !REVOKING_EVENTS.has(event)) return {};
  const description = `It pauses a ${event} task, so the account keeps access that billing has ended.`;
  return { safeguardRemoved: [{ subject: createServiceSubject(service), description }] };
}

/** A job or a custom script can do anything; a notification and a service's standard event cannot. */
function isPredictable({ task, service }: TaskContext): boolean {
  if (task.event?.method || task.event?.period || task.event?.kind?.endsWith('Jobs')) return false;
  const event = getEventName(task) ?? '';
  const isStandardEvent = GRANTING_EVENTS.has(event) || REVOKING_EVENTS.has(event);
  const transport = task.settings?.transport ?? task.event?.settings?.transport ?? '';
  return (
    (service !== undefined && isStandardEvent) ||
    isNotification(task) ||
    transport === 'telegram' ||
    transport === 'mail'
  );
}

function getUnpredictableEffects(task: Task): Partial<Effects> {
  const description = "This is one of SHM's own jobs or a custom script, which can act on every client.";
  return { unpredictable: [{ subject: createTaskSubject(task), description }] };
}
