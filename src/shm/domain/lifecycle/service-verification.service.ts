import { Injectable } from '@nestjs/common';
import { attemptAsync, isEqual } from 'es-toolkit';
import type { Attempt, VerificationResult } from '../../../plan/index.js';
import { TaskRepository } from '../../api/task.repository.js';
import { getPlanMarker } from '../billing/ledger-entry.service.js';
import {
  ServiceWithdrawalsService,
  type ServiceWithWithdrawals,
} from '../billing/service-withdrawals.service.js';
import {
  type Order,
  pickMutableFields,
  type ServiceChange,
  type ServiceStep,
  type ServiceWriteResponse,
  type TargetState,
} from './service-change.js';

interface Drift {
  field: keyof TargetState;
  expected: unknown;
  observed: unknown;
}

@Injectable()
export class ServiceVerificationService {
  constructor(
    private readonly services: ServiceWithdrawalsService,
    private readonly tasks: TaskRepository,
  ) {}

  async verifyChange({
    planId,
    change,
    writeResponse,
  }: Attempt<ServiceChange, ServiceWriteResponse>): Promise<VerificationResult> {
    if (change.op === 'order') return this.verifyOrder(change, getPlanMarker(planId), writeResponse);
    const [service] = await this.services.listByIds([change.user_service_id]);
    if (!service)
      return { effect: 'none', observed: { user_service_id: change.user_service_id, state: null } };
    return {
      effect: classifyStepEffect(change, service),
      observed: await this.describeService(service, change.goal),
    };
  }

  private async verifyOrder(
    { user_id, service_id, lastId, goal }: Order,
    marker: string,
    writeResponse?: ServiceWriteResponse,
  ): Promise<VerificationResult> {
    const newer = (await this.services.listByClientId(user_id)).filter(
      ({ user_service_id, parent }) => user_service_id > lastId && parent === null,
    );
    const ordered = newer.find(
      ({ user_service_id, settings }) => user_service_id === writeResponse || settings?.hq_plan === marker,
    );
    if (ordered)
      return {
        effect: classifyOrderEffect(goal, ordered),
        observed: await this.describeService(ordered, goal),
      };

    // Without the marker, the client's own order of the same tariff is indistinguishable from the plan's.
    const unmarkedOrders = newer.filter((each) => each.service_id === service_id && each.settings === null);
    if (unmarkedOrders.length === 0) return { effect: 'none', observed: { user_id, user_service_id: null } };
    const candidates = unmarkedOrders.map(({ user_service_id, status }) => ({ user_service_id, status }));
    const note =
      'These orders of the tariff came after the plan. None carries its marker, which SHM 3 drops, so an operator must decide.';
    return { effect: 'part', observed: { user_id, user_service_id: null, candidates, note } };
  }

  private async describeService(service: ServiceWithWithdrawals, goal: TargetState): Promise<object> {
    const { user_id, user_service_id, status, current } = service;
    const [, queue] = await attemptAsync(() => this.tasks.listQueuedByClientId(user_id));
    const tasks = queue?.filter((task) => task.user_service_id === user_service_id);
    return {
      user_id,
      user_service_id,
      state: pickMutableFields(service),
      period: current && { total: current.total, bonus: current.bonus, paid: current.withdraw_date !== null },
      drift: status === 'PROGRESS' ? undefined : findDrift(goal, service),
      spool:
        tasks?.map(({ id, status: taskStatus, event }) => ({ id, status: taskStatus, event: event?.name })) ??
        null,
    };
  }
}

function findDrift(goal: TargetState, service: ServiceWithWithdrawals): Drift | undefined {
  return (['service_id', 'status', 'next', 'auto_bill'] as const)
    .map((field) => ({ field, expected: goal[field], observed: service[field] }))
    .find(({ expected, observed }) => expected !== undefined && expected !== observed);
}

function classifyStepEffect(
  { op, goal, was }: ServiceStep,
  service: ServiceWithWithdrawals,
): VerificationResult['effect'] {
  const isReached = !findDrift(goal, service);
  if (op === 'edit') return isReached ? 'whole' : 'none';
  // A renewal leaves the status as it was, so `goal` alone would be met before the write.
  if (isEqual(pickMutableFields(service), was)) return 'none';
  if (service.status === 'PROGRESS') return 'under_way';
  const isSamePeriod = service.withdraw_id === was.withdraw_id && service.expire === was.expire;
  if (op === 'touch' && isSamePeriod && service.status === was.status) return 'none';
  return isReached ? 'whole' : 'part';
}

/** A verification days later may find the service stopped or removed, which still proves the order. */
function classifyOrderEffect(
  goal: TargetState,
  { status }: ServiceWithWithdrawals,
): VerificationResult['effect'] {
  if (status === 'PROGRESS') return 'under_way';
  return status === 'INIT' || status === 'ERROR' || (status === 'NOT PAID' && goal.status !== status)
    ? 'part'
    : 'whole';
}
