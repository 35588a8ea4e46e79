import { sumAmounts } from '../../../common/money.js';
import { DAY_MS } from '../../../common/time.js';
import type { AccessChange, Effect, ValueMovement } from '../../../plan/index.js';
import type { BillingTariff } from '../../api/tariff.repository.js';
import { END_AT_EXPIRY } from '../expiry.js';
import { createServiceSubject } from '../subjects.js';
import { hasPaidTime, listAccessChanges } from './access-changes.js';
import { type Bill, predictImmediateChange } from './bill.js';
import type { ServiceBillingContext } from './billing-context.service.js';
import { computeDeficit, subtractFunds } from './model/funds.js';
import { computeHoursCost, createPeriod, getPeriodDays } from './model/pricing.js';
import { computeSettlement } from './model/settlement.js';
import type { ServiceWithWithdrawals } from './service-withdrawals.service.js';

/** The refund shrinks until the write is made, so this share of the price is not relied on. */
const REFUND_MARGIN_RATIO = 0.15;

type Reason = string | false;

/** The access that a change to `tariff` at expiry takes away. */
export function listScheduledChangeCutoffs(
  context: ServiceBillingContext,
  tariff: BillingTariff,
  { isStarted, partial }: Bill,
): AccessChange[] {
  const { service, payer } = context;
  const isRenewalFunded = computeDeficit(payer, createPeriod(service, payer).total, service) === 0;
  return listCutoffs(context, [
    isRenewalFunded && (!isStarted || partial) && 'The funds cover a renewal, but not the new tariff.',
    ...listTariffReasons(service, tariff),
  ]);
}

/** The access that a change to `tariff` now takes away. `isFullyFunded`: a whole new period is expected to start. */
export function listImmediateChangeCutoffs(
  context: ServiceBillingContext,
  tariff: BillingTariff,
  isFullyFunded: boolean,
): AccessChange[] {
  const { service } = context;
  const isActive = service.status === 'ACTIVE';
  return listCutoffs(context, [
    isActive && !isFullyFunded && 'The funds do not cover the new tariff.',
    isActive &&
      isFullyFunded &&
      isFundingUncertain(context, tariff) &&
      'The funds may not cover the new tariff.',
    hasPaidTime(service) &&
      (!isActive || service.config.no_money_back) &&
      'The paid time on the old tariff is not refunded.',
    // Three days of tolerance, since a calendar month has 28 to 31.
    getRemainingDays(service) > getPeriodDays(tariff) + 3 && 'The new period ends before the paid one.',
    ...listTariffReasons(service, tariff),
  ]);
}

/** Paid time that an immediate change destroys without a refund. */
export function listForfeitures(service: ServiceWithWithdrawals): Effect[] {
  const isForfeited =
    (service.status === 'ACTIVE' && service.config.no_money_back && hasPaidTime(service)) ||
    service.queued.some(({ withdraw_date }) => withdraw_date);
  const description = 'It ends paid time that SHM does not refund.';
  return isForfeited ? [{ subject: createServiceSubject(service), description }] : [];
}

/** A stopped service keeps its expiry on the new tariff, and the difference in price is never billed. */
export function listRepricedTime(service: ServiceWithWithdrawals, tariff: BillingTariff): ValueMovement[] {
  const days = getRemainingDays(service);
  if (service.status !== 'BLOCK' || days === 0) return [];
  const oldValue = computeHoursCost(service.current?.cost ?? service.cost, service, days * 24) ?? 0;
  const difference = sumAmounts([computeHoursCost(tariff.cost, tariff, days * 24) ?? tariff.cost, -oldValue]);
  if (difference === 0) return [];
  return [
    {
      subject: createServiceSubject(service),
      description: 'The remaining days move to the new tariff, and the difference in price is not billed.',
      asset: 'time',
      direction: difference > 0 ? 'to_customer' : 'from_customer',
      amount: Math.abs(difference),
      days,
    },
  ];
}

function listTariffReasons(service: ServiceWithWithdrawals, tariff: BillingTariff): Reason[] {
  return [
    service.queued.length > 0 && 'The queued periods never start.',
    (tariff.config.no_auto_renew || tariff.next === END_AT_EXPIRY || tariff.period === 0) &&
      'The new tariff ends after one period.',
    tariff.category !== service.category && 'The new tariff is of another category.',
  ];
}

function listCutoffs(context: ServiceBillingContext, reasons: Reason[]): AccessChange[] {
  const description = reasons.filter(Boolean).join(' ');
  return description ? listAccessChanges(context, description) : [];
}

function isFundingUncertain({ service, snapshot }: ServiceBillingContext, tariff: BillingTariff): boolean {
  const margin = computeSettlement(service, snapshot).maximum * REFUND_MARGIN_RATIO;
  const funds = subtractFunds(snapshot.funds, { cash: margin, bonus: 0 });
  const wholePeriodTariff = { ...tariff, config: { ...tariff.config, allow_partial_period: false } };
  return !predictImmediateChange({ service, snapshot: { ...snapshot, funds } }, wholePeriodTariff).isStarted;
}

function getRemainingDays({ expire }: ServiceWithWithdrawals): number {
  return expire === null ? 0 : Math.max(Math.ceil((Date.parse(expire) - Date.now()) / DAY_MS), 0);
}
