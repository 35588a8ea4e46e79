import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { paginateRows, type ReadContext, toPaging } from '../../../toolkit/index.js';
import { type Service, ServiceRepository } from '../../api/service.repository.js';
import { TaskRepository } from '../../api/task.repository.js';
import { ClientExistenceService } from '../clients/client-existence.service.js';
import { END_AT_EXPIRY } from '../expiry.js';
import { createDiagnosisCall } from './diagnosis-call.js';
import type { ServiceInspection } from './inspection.schema.js';
import { toTaskSummary } from './task-state.js';

export interface ServiceInspectionQuery {
  shm_user_id: number;
  user_service_id?: number;
  offset: number;
}

const PAGE_SIZE = 200;

const RESULT_FIELDS = [
  'user_service_id',
  'service_id',
  'name',
  'status',
  'expire',
  'next',
  'cost',
  'auto_bill',
  'parent',
] as const;

@Injectable()
export class ServiceInspectionService {
  constructor(
    private readonly existence: ClientExistenceService,
    private readonly services: ServiceRepository,
    private readonly tasks: TaskRepository,
  ) {}

  async inspectServices(
    context: ReadContext,
    { shm_user_id: userId, user_service_id: requestedId, offset }: ServiceInspectionQuery,
  ): Promise<ServiceInspection> {
    const [clientServices, queue] = await Promise.all([
      this.services.listByClientId(userId),
      context.readSource('tasks', this.tasks.listQueuedByClientId(userId)),
    ]);
    const selected = clientServices.filter((service) =>
      requestedId ? service.user_service_id === requestedId : isListed(service),
    );
    const pageRequest = { limit: PAGE_SIZE, offset };
    const page = paginateRows(selected, pageRequest);

    if (clientServices.length === 0) await this.existence.checkClientFilter(context, userId);
    if (requestedId && selected.length === 0)
      context.addWarning(
        'service_not_found',
        `This client has no service with user_service_id=${requestedId}.`,
      );
    if (!requestedId && selected.length < clientServices.length) {
      context.addWarning(
        'excludes_children_and_removed',
        `Removed and child services are left out (${clientServices.length - selected.length}); user_service_id shows one.`,
      );
    }
    for (const service of page.rows) addServiceWarnings(context, service);

    return {
      services: page.rows.map((service) => ({
        ...pick(service, RESULT_FIELDS),
        // `cost` is the tariff's list price; a price set on the order persists through renewals.
        charge: service.withdraws,
        spool:
          queue.value
            ?.filter((task) => task.user_service_id === service.user_service_id)
            .map(toTaskSummary) ?? null,
      })),
      ...toPaging(page, pageRequest),
      next: page.rows.filter(({ status }) => status === 'PROGRESS').map(createDiagnosisCall),
    };
  }
}

function isListed({ status, parent }: Service): boolean {
  return status !== 'REMOVED' && parent === null;
}

function addServiceWarnings(context: ReadContext, { user_service_id: id, next, status }: Service): void {
  if (next === END_AT_EXPIRY && status !== 'REMOVED')
    context.addWarning('next_deletes_service', `Service ${id} will be removed at expiry, not renewed.`);
  if (status === 'PROGRESS')
    context.addWarning(
      'service_in_progress',
      `Service ${id} is in PROGRESS: SHM accepts a stop or change, but does not apply it.`,
    );
}
