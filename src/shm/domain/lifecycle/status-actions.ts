import { ToolError } from '../../../toolkit/index.js';
import {
  createRemovalEffect,
  getLapsedPaymentStatus,
  listAccessChanges,
  listRemovedAccess,
} from '../billing/access-changes.js';
import { type Bill, predictManualActivation, predictStop, predictTouch } from '../billing/bill.js';
import type { ServiceBillingContext } from '../billing/billing-context.service.js';
import { isRemovedAtExpiry } from '../billing/model/pricing.js';
import { computeSettlement } from '../billing/model/settlement.js';
import {
  listBillMovements,
  listChargeMovements,
  listChildCharges,
  listFreeTimeMovements,
  listSettlementMovements,
} from '../billing/value-movements.js';
import { END_AT_EXPIRY, hasExpired } from '../expiry.js';
import { createServiceSubject } from '../subjects.js';
import { requireOwnBilling, requireStatus } from './service-preconditions.js';
import {
  describeCharge,
  describeDiscardedQueue,
  describeEvent,
  describeReactivation,
  describeSettlement,
  describeShortfall,
  type SideEffect,
} from './side-effects.js';
import type { PlannedStep } from './step-draft.js';

export function planStop(context: ServiceBillingContext): PlannedStep {
  const { service, children, events } = context;
  requireOwnBilling(service);
  requireStatus(service, ['ACTIVE']);
  const bill = predictStop(context);
  return {
    op: 'stop',
    goal: { status: 'BLOCK' },
    effects: {
      accessRemoved: listAccessChanges(context, 'The service is stopped.'),
      valueMoved: listChildCharges(bill, context.payer),
    },
    charge: bill.charged.total,
    sideEffects: [
      describeCharge(bill),
      describeReactivation(service),
      'Nothing is refunded, and the paid time keeps running out.',
      children.some(({ current }) => current) &&
        'Child services that are billed separately run until their own expiry.',
      describeEvent('BLOCK', events),
    ],
    undo: {
      possible: true,
      note: 'Undoing activates it: free before its expiry, and for a new period after.',
    },
  };
}

export function planActivation(context: ServiceBillingContext): PlannedStep {
  const { service, events } = context;
  requireOwnBilling(service);
  requireStatus(
    service,
    ['BLOCK'],
    service.status === 'NOT PAID' ? 'A payment, or touch, starts it.' : undefined,
  );
  const renews = hasExpired(service);
  if (renews && isRemovedAtExpiry(service))
    throw new ToolError(
      'precondition_failed',
      `user_service_id=${service.user_service_id} has expired and is set to end (next=-1), so SHM will not renew it`,
      {
        remedy: 'Run cancel_scheduled_change first.',
      },
    );
  const bill = predictManualActivation(context);
  // SHM would refuse too, but only after switching the service to `next` permanently.
  if (renews) requireFunds(bill, context);
  return {
    op: 'activate',
    ...getStartOutcome(bill, context, renews),
    renews,
    sideEffects: [
      describeCharge(bill),
      describeTariffSwitch(bill, context),
      describeEvent('ACTIVATE', events),
    ],
    undo: { possible: true, note: 'Undoing stops it again. A period that was charged stays charged.' },
  };
}

export function planTouch(context: ServiceBillingContext): PlannedStep {
  const { service, events } = context;
  requireOwnBilling(service);
  requireStatus(service, ['ACTIVE', 'BLOCK', 'NOT PAID', 'INIT']);
  const isNew = service.expire === null;
  if (!isNew && !hasExpired(service))
    throw new ToolError(
      'no_change',
      `No change: user_service_id=${service.user_service_id} does not expire until ${service.expire}`,
    );
  if (!isNew && service.config.no_auto_renew) {
    if (service.status !== 'ACTIVE')
      throw new ToolError(
        'no_change',
        `No change: the tariff of user_service_id=${service.user_service_id} has no_auto_renew; use action=activate to buy a period`,
      );
    const bill = predictStop(context);
    return createBlockStep(
      context,
      bill,
      'Its tariff is never renewed by billing, so the service is blocked.',
    );
  }
  if (!isNew && isRemovedAtExpiry(service)) return { ...createRemovalStep(context), op: 'touch' };

  const bill = predictTouch(context);
  if (!bill.isStarted && service.status === 'ACTIVE') {
    const step = createBlockStep(
      context,
      bill,
      `The client is ${describeShortfall(bill)}, so the service is blocked for lack of funds.`,
    );
    return {
      ...step,
      goal: { status: 'BLOCK', service_id: bill.tariff.service_id },
      sideEffects: [...step.sideEffects, describeTariffSwitch(bill, context)],
    };
  }
  requireFunds(bill, context);
  const event = isNew ? 'CREATE' : service.status === 'ACTIVE' ? 'PROLONGATE' : 'ACTIVATE';
  return {
    op: 'touch',
    ...getStartOutcome(bill, context, true),
    renews: true,
    sideEffects: [describeCharge(bill), describeTariffSwitch(bill, context), describeEvent(event, events)],
    undo: {
      possible: false,
      note: 'A period that has begun cannot be reversed; billing_refund_service returns its cash.',
    },
  };
}

export function planDeletion(context: ServiceBillingContext): PlannedStep {
  // SHM 3 drops `force`, so an active service is stopped first on every version.
  requireStatus(
    context.service,
    ['BLOCK', 'NOT PAID'],
    context.service.status === 'ACTIVE' ? 'Stop it first, and delete it once it is BLOCK.' : undefined,
  );
  return createRemovalStep(context);
}

function createRemovalStep(context: ServiceBillingContext): PlannedStep {
  const { service, children, events } = context;
  const settlement = computeSettlement(service, context.snapshot);
  return {
    op: 'delete',
    goal: { status: 'REMOVED' },
    effects: {
      accessRemoved: listRemovedAccess(context),
      valueMoved: listSettlementMovements(settlement, context.payer),
      irreversible: [createRemovalEffect(service)],
    },
    isSettled: settlement.maximum > 0,
    charge: -settlement.expected,
    sideEffects: [
      'The service is removed permanently, with the storage rows that are tied to it.',
      ...describeSettlement(settlement, context),
      children.length > 0 && `Its child services (${children.length}) are removed too, without a refund.`,
      describeDiscardedQueue(service),
      service.status !== 'NOT PAID' && describeEvent('REMOVE', events),
    ],
    undo: {
      possible: false,
      note: 'A removed service cannot be restored; a new one has a new id and a new link.',
    },
  };
}

function createBlockStep(context: ServiceBillingContext, bill: Bill, reason: string): PlannedStep {
  const { service, payer, events } = context;
  return {
    op: 'touch',
    goal: { status: 'BLOCK' },
    effects: {
      accessRemoved: listAccessChanges(context, reason, getLapsedPaymentStatus(service)),
      valueMoved: listBillMovements(bill, payer),
    },
    charge: bill.charged.total,
    sideEffects: [
      reason,
      describeCharge(bill),
      !service.config.no_auto_renew && describeReactivation(service),
      describeEvent('BLOCK', events),
    ],
    undo: { possible: false, note: 'It has expired, so only paying for a period reactivates it.' },
  };
}

function getStartOutcome(
  bill: Bill,
  context: ServiceBillingContext,
  isNewPeriod: boolean,
): Pick<PlannedStep, 'goal' | 'effects' | 'charge'> {
  const { tariff, price } = bill;
  const { service, payer } = context;
  // One period only: whatever renews it afterwards was set up before this call.
  const freeTime = listFreeTimeMovements(createServiceSubject(service), { ...tariff, next: END_AT_EXPIRY });
  return {
    goal: { status: 'ACTIVE', service_id: tariff.service_id },
    effects: {
      accessRestored: isNewPeriod ? [] : listAccessChanges(context, 'The service runs for its paid time.'),
      valueMoved: [
        ...listChargeMovements(bill, payer),
        ...(isNewPeriod && price.maximum === 0 ? freeTime : []),
      ],
    },
    charge: bill.charged.total,
  };
}

function describeTariffSwitch({ tariff }: Bill, { service }: ServiceBillingContext): SideEffect {
  return (
    tariff.service_id !== service.service_id && `It changes to tariff ${tariff.service_id}, as was scheduled.`
  );
}

function requireFunds(bill: Bill, { service }: ServiceBillingContext): void {
  if (!bill.isStarted)
    throw new ToolError(
      'precondition_failed',
      `A period of user_service_id=${service.user_service_id} costs ${bill.price.expected}, and user_id=${service.user_id} is ${describeShortfall(bill)}`,
    );
}
