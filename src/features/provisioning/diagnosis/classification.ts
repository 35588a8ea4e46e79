import { uniqBy } from 'es-toolkit';
import { findAccessProblem } from '../../../remna/domain/access/access-problem.js';
import type { Service } from '../../../shm/api/service.repository.js';
import type { Task } from '../../../shm/api/task.repository.js';
import type { ServiceLink } from '../../identity/link/service-link-resolver.js';
import { getStoredLinkStatus } from '../../identity/link/stored-link.js';
import { getEventName, getTaskState } from './tasks.js';
import type { Verdict } from './verdicts.js';

/** The evidence for one service. An undefined member could not be read, and no verdict may depend on it. */
export interface ServiceEvidence extends ServiceLink<Service> {
  queue: Task[] | undefined;
  history: Task[] | undefined;
}

export function classifyProvisioning(evidence: ServiceEvidence, stuckMinutes: number): Verdict {
  const { service, storedLink, accounts, queue } = evidence;
  const states = queue?.map((task) => getTaskState(task, stuckMinutes)) ?? [];
  if (states.includes('stuck') || states.includes('failed')) return 'provisioning_stuck';
  if (states.includes('paused')) return 'provisioning_paused';
  if (service.status !== 'ACTIVE' && service.status !== 'PROGRESS') return 'service_inactive';

  const [account] = accounts ?? [];
  const hasPendingTask = states.includes('pending');
  if (service.status === 'PROGRESS') {
    if (hasPendingTask) return 'provisioning_in_progress';
    if (!accounts || !queue) return 'indeterminate';
    return account ? 'no_spool_task' : classifyAttempts(evidence);
  }

  if (!accounts) return 'indeterminate';
  if (!account) {
    if (hasPendingTask) return 'provisioning_in_progress';
    if (storedLink) return 'panel_user_missing';
    return storedLink === null ? classifyAttempts(evidence) : 'indeterminate';
  }

  const problem = findAccessProblem(account);
  if (problem) return problem;
  if (storedLink === null) return 'storage_missing';
  if (storedLink && getStoredLinkStatus(storedLink, account) === 'stale') return 'stored_link_stale';
  return storedLink && queue ? 'ok' : 'indeterminate';
}

/** For a service that has no account and nothing queued. */
function classifyAttempts({ queue, history }: ServiceEvidence): Verdict {
  if (!queue || !history) return 'indeterminate';
  const attempts = [...queue, ...history];
  const creations = attempts.filter((task) => getEventName(task) === 'CREATE');
  const relevantAttempts = creations.length > 0 ? creations : attempts;
  if (relevantAttempts.some(({ status }) => status === 'SUCCESS')) return 'fake_success';
  return relevantAttempts.length > 0 ? 'provisioning_never_succeeded' : 'no_spool_task';
}

/** An unfinished task in the queue, or else the latest run of an event if that run failed. */
export function findFailedTask({ queue, history = [] }: ServiceEvidence): Task | undefined {
  if (!queue) return undefined;
  const unfinished = queue.filter(({ status }) => status !== 'SUCCESS');
  return (
    unfinished.find(({ error }) => error) ??
    unfinished[0] ??
    uniqBy(history, getEventName).find(({ error }) => error)
  );
}
