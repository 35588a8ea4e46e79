import type { ServiceOperation } from '../../api/service.repository.js';
import type { ServiceWithWithdrawals } from '../billing/service-withdrawals.service.js';

/** The columns of a service that an action can change. */
export type MutableServiceFields = Pick<
  ServiceWithWithdrawals,
  'status' | 'service_id' | 'expire' | 'next' | 'auto_bill' | 'withdraw_id'
>;

export type TargetState = Partial<Pick<MutableServiceFields, 'status' | 'service_id' | 'next' | 'auto_bill'>>;

interface Step {
  user_id: number;
  goal: TargetState;
}

export interface Order extends Step {
  op: 'order';
  service_id: number;
  /** The client's newest service before the order. */
  lastId: number;
}

export interface ServiceStep extends Step {
  op: ServiceOperation;
  user_service_id: number;
  was: MutableServiceFields;
}

export type ServiceChange = Order | ServiceStep;

/** The `user_service_id` that SHM reported as created or changed. */
export type ServiceWriteResponse = number;

/** Only a change of status waits for SHM's worker. */
export function isStatusChange({ goal, was }: Pick<ServiceStep, 'goal' | 'was'>): boolean {
  return goal.status !== undefined && goal.status !== was.status;
}

export function pickMutableFields({
  status,
  service_id,
  expire,
  next,
  auto_bill,
  withdraw_id,
}: MutableServiceFields): MutableServiceFields {
  return { status, service_id, expire, next, auto_bill, withdraw_id };
}
