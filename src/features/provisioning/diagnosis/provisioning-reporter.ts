import { Injectable } from '@nestjs/common';
import { countBy } from 'es-toolkit';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import type { Task } from '../../../shm/api/task.repository.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { findFailedTask } from './classification.js';
import { selectClientVerdict } from './client-verdict.js';
import { suggestNextCalls } from './next-calls.js';
import {
  type DiagnosisRequest,
  ProvisioningDiagnoser,
  type ServiceDiagnosis,
} from './provisioning-diagnoser.js';
import type {
  ProvisioningReport,
  QueueSummary,
  RowCount,
  ServiceReport,
} from './provisioning-report.schema.js';
import { getTaskState, toTaskView } from './tasks.js';
import { compareSeverity, explainVerdict } from './verdicts.js';

const MAX_LISTED_TASKS = 5;

/** Reports each service's verdict with its full evidence, task history included. */
@Injectable()
export class ProvisioningReporter {
  constructor(
    private readonly clients: ClientRepository,
    private readonly diagnoser: ProvisioningDiagnoser,
  ) {}

  async buildReport(
    context: ReadContext,
    request: DiagnosisRequest & { stuckMinutes: number },
  ): Promise<ProvisioningReport> {
    const { userId, userServiceId, stuckMinutes } = request;
    const { diagnosed, queue, history } = await this.diagnoser.diagnoseServices(context, {
      ...request,
      alwaysReadHistory: true,
    });
    const evidence = {
      services: {
        ...countRows(diagnosed),
        diagnosed:
          diagnosed?.toSorted(compareSeverity).map((diagnosis) => describeService(diagnosis, stuckMinutes)) ??
          null,
      },
      spool: countRows(queue),
      history: countRows(history),
    };

    const client =
      diagnosed?.length === 0
        ? await context.readSource('the client', this.clients.findById(userId))
        : undefined;
    if (client?.value === null) {
      context.addWarning('user_not_found', `No client has shm_user_id=${userId}.`);
      return { verdict: 'no_such_client', ...evidence };
    }
    const isUnknownService = diagnosed?.length === 0 && userServiceId !== undefined;
    if (isUnknownService)
      context.addWarning(
        'service_not_found',
        `Client ${userId} has no service with user_service_id=${userServiceId}.`,
      );

    const verdict =
      !diagnosed || isUnknownService || client?.ok === false
        ? 'indeterminate'
        : selectClientVerdict(context, diagnosed);
    return {
      ...explainVerdict(verdict),
      ...evidence,
      next: isUnknownService ? [] : suggestNextCalls(verdict, diagnosed ?? []),
    };
  }
}

/** The lists are not paginated, so `limit` equals `items`. */
function countRows(rows: unknown[] | undefined): RowCount {
  return { items: rows?.length ?? null, limit: rows?.length ?? null, offset: 0 };
}

function describeService(diagnosed: ServiceDiagnosis, stuckMinutes: number): ServiceReport {
  const { service, verdict, storedLink, accounts, queue, history } = diagnosed;
  const { user_service_id, service_id, name, status, expire } = service;
  const [account] = accounts ?? [];
  return {
    user_service_id,
    service_id,
    name,
    status,
    expire,
    verdict,
    error: verdict === 'ok' ? undefined : findFailedTask(diagnosed)?.error,
    storage: {
      name: diagnosed.storageName,
      present: storedLink === undefined ? null : storedLink !== null,
      checked: storedLink !== undefined,
    },
    panel: {
      username: account?.username ?? diagnosed.expectedUsername,
      id: account?.id ?? null,
      found: accounts ? account !== undefined : null,
      checked: accounts !== undefined,
      status: account?.status,
      expireAt: account?.expireAt,
    },
    spool: queue ? summarizeQueue(queue, stuckMinutes) : null,
    history: history
      ? {
          total: history.length,
          success: history.filter((task) => task.status === 'SUCCESS').length,
          tasks: history.slice(0, MAX_LISTED_TASKS).map(toTaskView),
        }
      : null,
  };
}

function summarizeQueue(queue: Task[], stuckMinutes: number): QueueSummary {
  const counts = countBy(queue, (task): string => getTaskState(task, stuckMinutes));
  const { stuck = 0, failed = 0, pending = 0, paused = 0, succeeded = 0 } = counts;
  return {
    total: queue.length,
    stuck,
    failed,
    pending,
    paused,
    succeeded,
    tasks: queue.slice(0, MAX_LISTED_TASKS).map(toTaskView),
  };
}
