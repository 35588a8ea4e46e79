import { Injectable } from '@nestjs/common';
import { type Attempt, DeclinedWriteError } from '../../../plan/index.js';
import { ServiceRepository } from '../../api/service.repository.js';
import { getPlanMarker } from '../billing/ledger-entry.service.js';
import {
  isStatusChange,
  type ServiceChange,
  type ServiceStep,
  type ServiceWriteResponse,
} from './service-change.js';

/** Sends only parameters that every version of SHM treats alike. */
@Injectable()
export class ServiceWriteService {
  constructor(private readonly services: ServiceRepository) {}

  async sendChange({ planId, change }: Attempt<ServiceChange>): Promise<ServiceWriteResponse> {
    if (change.op !== 'order') return this.sendStep(change);
    // The marker identifies this order if the response is lost. SHM 3 drops it.
    const body = {
      user_id: change.user_id,
      service_id: change.service_id,
      settings: { hq_plan: getPlanMarker(planId) },
    };
    return this.services.orderService(body);
  }

  private async sendStep(step: ServiceStep): Promise<ServiceWriteResponse> {
    const { op, user_id, user_service_id } = step;
    const row = await this.services.applyOperation(op, { user_id, user_service_id }, getStepFields(step));
    if (!row)
      throw new DeclinedWriteError(
        `SHM returned HTTP 200 and declined ${op} for user_service_id=${user_service_id}`,
      );
    const isUnchanged = isStatusChange(step) && typeof row === 'object' && row.status === step.was.status;
    if (isUnchanged)
      throw new DeclinedWriteError(
        `SHM returned HTTP 200 and left user_service_id=${user_service_id} at status=${step.was.status}`,
      );
    return user_service_id;
  }
}

function getStepFields({ op, goal: { service_id, next, auto_bill } }: ServiceStep): object {
  if (op === 'change') return { service_id };
  return op === 'edit' ? { next, auto_bill: auto_bill === undefined ? undefined : Number(auto_bill) } : {};
}
