import { DAY_MS } from '../../../common/time.js';
import type { Effects } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import type { BillingTariff } from '../../api/tariff.repository.js';
import { createRemovalEffect, listAccessChanges, listRemovedAccess } from '../billing/access-changes.js';
import { predictScheduledChange, predictTouch } from '../billing/bill.js';
import type { ServiceBillingContext } from '../billing/billing-context.service.js';
import { isRemovedAtExpiry } from '../billing/model/pricing.js';
import type { ServiceWithWithdrawals } from '../billing/service-withdrawals.service.js';
import { listScheduledChangeCutoffs } from '../billing/tariff-change-effects.js';
import { listBillMovements, listFreeTimeMovements } from '../billing/value-movements.js';
import { END_AT_EXPIRY, hasExpired } from '../expiry.js';
import { createServiceSubject } from '../subjects.js';
import type { TargetState } from './service-change.js';
import {
  requireChangeable,
  requireNotRemoved,
  requireOwnBilling,
  requireStatus,
} from './service-preconditions.js';
import { describeDiscardedQueue, describeShortfall, type SideEffect } from './side-effects.js';
import type { PlannedStep } from './step-draft.js';

/** SHM's default age for deleting a stopped service. */
const CLEANUP_AGE_MS = 10 * DAY_MS;

/** Always sets `next`: SHM 3 drops `finish_active`, and would make the change at once. */
export function scheduleChange(context: ServiceBillingContext, tariff: BillingTariff): PlannedStep {
  const { service } = context;
  // A change to its own tariff is how a service gets a changed price.
  const isRepriced = service.current?.cost !== tariff.cost;
  requireChangeable(service, tariff, isRepriced);
  return setNext(context, tariff);
}

export function setNext(context: ServiceBillingContext, tariff: BillingTariff): PlannedStep {
  const { service, payer } = context;
  const bill = predictScheduledChange(context, tariff);
  const effects = {
    accessRemoved: listScheduledChangeCutoffs(context, tariff, bill),
    valueMoved: [
      ...listBillMovements(bill, payer, 'At expiry SHM charges the new tariff.'),
      ...listFreeTimeMovements(createServiceSubject(service), tariff),
    ],
  };
  return createEditStep({ next: tariff.service_id }, effects, [
    bill.partial && 'The present funds buy only a part of a period of the new tariff.',
    !bill.isStarted &&
      `The client is now ${describeShortfall(bill)} of the new tariff; unless that is paid in, the service is blocked at expiry for lack of funds.`,
    ...describeScheduling(service),
    `Nothing is charged now. At expiry SHM changes the tariff and charges up to ${bill.price.expected}.`,
  ]);
}

export function cancelAtPeriodEnd(context: ServiceBillingContext): PlannedStep {
  const { service } = context;
  requireOwnBilling(service);
  requireStatus(service, ['ACTIVE', 'BLOCK']);
  const sideEffects = [
    'At expiry SHM removes the service permanently, instead of renewing it.',
    ...describeScheduling(service),
  ];
  return createEditStep({ next: END_AT_EXPIRY }, getScheduledEndEffects(context), sideEffects);
}

/** SHM reads 0 and null alike; an undo restores the previous value of `next`. */
export function clearNext({ service }: ServiceBillingContext, empty: 0 | null = 0): PlannedStep {
  requireNotRemoved(service);
  if (!service.next)
    throw new ToolError(
      'no_change',
      `No change: user_service_id=${service.user_service_id} has no scheduled change`,
    );
  const terms = { ...service, cost: service.current?.cost ?? service.cost, next: null };
  const valueMoved = service.current ? listFreeTimeMovements(createServiceSubject(service), terms) : [];
  return createEditStep({ next: empty }, { valueMoved }, [
    service.auto_bill &&
      !service.config.no_auto_renew &&
      'At expiry it is renewed on its present tariff and terms, even if that is a trial.',
  ]);
}

export function setAutoBill(context: ServiceBillingContext, auto_bill: boolean): PlannedStep {
  const { service } = context;
  requireNotRemoved(service);
  const isActive = service.status === 'ACTIVE';
  // Turning it on for an overdue service is a touch, made by SHM a minute later.
  const isDue = auto_bill && hasExpired(service) && !service.config.no_auto_renew;
  if (isDue && isRemovedAtExpiry(service)) {
    const when = isActive ? 'its next billing run' : "the client's next payment, or its clean-up";
    const removal = `It has expired and is set to end, so SHM removes it permanently at ${when}.`;
    return createEditStep({ auto_bill }, getScheduledEndEffects(context), [removal]);
  }
  const sideEffects: SideEffect[] = auto_bill
    ? [
        isActive && hasExpired(service) && "It has expired, so SHM's next billing run renews or blocks it.",
        !isActive &&
          'Once it is due, any later payment or bonus reactivates it and is spent on it; left unpaid, SHM deletes it after 10 days by default.',
      ]
    : [
        isActive &&
          'Billing skips it: it stays ACTIVE past its expiry, unpaid. To end it then, use cancel_at_period_end.',
        !isActive && 'Payments no longer start it, and SHM no longer cleans it up.',
        Boolean(service.next || service.queued.length) &&
          'What is scheduled or queued for its expiry will not happen.',
      ];
  const effects = auto_bill
    ? getResumedBillingEffects(context)
    : { accessRemoved: listAccessChanges(context, 'Payments no longer renew or start the service.') };
  return createEditStep({ auto_bill }, effects, sideEffects);
}

/** Past expiry, there is no time left in which to undo it. */
function getScheduledEndEffects(context: ServiceBillingContext): Partial<Effects> {
  const { service } = context;
  const isExpired = hasExpired(service);
  return {
    accessRemoved: listRemovedAccess(context).map((change) => ({
      ...change,
      description: 'The service is removed at expiry.',
      // The client has had no chance to renew.
      payment: change.payment === 'unpaid' ? 'unknown' : change.payment,
    })),
    irreversible: isExpired ? [createRemovalEffect(service)] : [],
  };
}

function getResumedBillingEffects(context: ServiceBillingContext): Partial<Effects> {
  const { service, payer } = context;
  if (isRemovedAtExpiry(service) && !service.config.no_auto_renew) return getScheduledEndEffects(context);
  if (service.status !== 'ACTIVE') {
    const idleSince = service.status === 'NOT PAID' ? service.created : service.expire;
    const isCleanedUp = idleSince !== null && Date.now() - Date.parse(idleSince) > CLEANUP_AGE_MS;
    const description =
      "The service has been idle for over 10 days, so SHM's next clean-up deletes it permanently.";
    return { irreversible: isCleanedUp ? [{ subject: createServiceSubject(service), description }] : [] };
  }
  if (!hasExpired(service)) return {};
  const accessRemoved = listAccessChanges(context, "SHM's next billing run blocks the service.");
  if (service.config.no_auto_renew) return { accessRemoved };
  const bill = predictTouch(context);
  const valueMoved = listBillMovements(bill, payer, "SHM's next billing run charges a period.");
  return bill.isStarted ? { valueMoved } : { accessRemoved, valueMoved };
}

function describeScheduling(service: ServiceWithWithdrawals): SideEffect[] {
  const { auto_bill, config, current, next, status } = service;
  return [
    !auto_bill && 'Its auto_bill is off, so SHM does nothing at expiry until that is turned on.',
    config.no_auto_renew && 'Its tariff is never renewed by billing, so at expiry SHM blocks it instead.',
    !current?.withdraw_date &&
      'A period is waiting to be paid; SHM bills that one first, and does this when it ends.',
    status === 'ACTIVE' &&
      auto_bill &&
      hasExpired(service) &&
      "It has expired already, so this happens at SHM's next billing run.",
    status === 'BLOCK' && 'It is stopped, so this waits for a payment or a touch after its expiry.',
    Boolean(next) && 'This replaces what was scheduled before.',
    describeDiscardedQueue(service),
  ];
}

function createEditStep(
  goal: TargetState,
  effects: Partial<Effects>,
  sideEffects: SideEffect[],
): PlannedStep {
  const undo = {
    possible: true,
    note: 'Undoing restores the old value, as long as SHM has not acted on the new one.',
  };
  return { op: 'edit', goal, effects, sideEffects, undo };
}
