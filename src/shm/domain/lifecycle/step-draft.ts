import { type Draft, type Effect, type Effects, NO_EFFECTS } from '../../../plan/index.js';
import type { ServiceBillingContext } from '../billing/billing-context.service.js';
import { getRefundKey, rejectSecondRefund } from '../billing/refund-rules.js';
import type { ServiceWithWithdrawals } from '../billing/service-withdrawals.service.js';
import { createClientSubject, createServiceSubject } from '../subjects.js';
import {
  isStatusChange,
  pickMutableFields,
  type ServiceChange,
  type ServiceStep,
  type TargetState,
} from './service-change.js';
import type { SideEffect } from './side-effects.js';

export type ServiceDraft = Draft<ServiceChange>;

export interface PlannedStep extends Pick<ServiceDraft, 'undo'> {
  op: ServiceStep['op'];
  goal: TargetState;
  effects: Partial<Effects>;
  /** Whether SHM ends the current period early and refunds it. */
  isSettled?: boolean;
  /** The expected decrease of the client's funds; negative for a refund. */
  charge?: number;
  /** Whether a new period starts, which the goal alone may not show. */
  renews?: boolean;
  sideEffects: SideEffect[];
}

/** SHM's worker takes 10 to 20 seconds to notice a task. */
export function getQueueDelayMs(events: string[]): number | undefined {
  return events.length > 0 ? 15_000 : undefined;
}

export function createStepDraft(
  { service, children, payer, events, refund }: ServiceBillingContext,
  step: PlannedStep,
): ServiceDraft {
  const { op, goal, effects, isSettled, charge, renews, sideEffects, undo } = step;
  const { user_id, user_service_id, current } = service;
  if (isSettled) rejectSecondRefund(service, refund);
  const was = pickMutableFields(service);
  return {
    target: { system: 'shm', id: user_id },
    subjects: [createClientSubject(payer), ...[service, ...children].map(createServiceSubject)],
    effects: { ...NO_EFFECTS, safeguardRemoved: listBillingExemptions(service, goal), ...effects },
    locks: [`shm:client:${user_id}`],
    before: { user_id, user_service_id, ...was, balance: payer.balance, bonus: payer.bonus },
    after: {
      user_id,
      user_service_id,
      ...goal,
      new_period: renews || undefined,
      expected_charge: charge || undefined,
    },
    preconditions: {
      ...was,
      outcome: goal,
      refunded: refund?.amount ?? 0,
      queued: service.queued.map(({ withdraw_id }) => withdraw_id),
    },
    sideEffects: sideEffects.filter((each) => each !== false),
    undo,
    deduplicationKeys: isSettled && current ? [getRefundKey(current.withdraw_id)] : undefined,
    queuedForMs: isStatusChange({ goal, was }) ? getQueueDelayMs(events) : undefined,
    change: { op, user_id, user_service_id, was, goal },
  };
}

/** Billing never blocks an ACTIVE service with `auto_bill` off, in whichever order the two were set. */
function listBillingExemptions(service: ServiceWithWithdrawals, goal: TargetState): Effect[] {
  const isExempt = ({ status, auto_bill }: TargetState): boolean => status === 'ACTIVE' && !auto_bill;
  if (isExempt(service) || !isExempt({ ...service, ...goal })) return [];
  const description = 'It leaves a service ACTIVE with auto_bill=0, which billing neither renews nor blocks.';
  return [{ subject: createServiceSubject(service), description }];
}
