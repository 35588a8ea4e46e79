import { sortBy } from 'es-toolkit';
import { BillingRun } from './billing-run.js';
import { type PriceSource, resolveNextPeriod } from './pricing.js';
import { findShortfall } from './shortfall.js';
import { type BilledService, type BillingSnapshot, isExpiredAt, parseLocalTime } from './snapshot.js';

export const NON_RENEWAL_REASONS = [
  'set_to_end',
  'auto_renewal_off',
  'next_tariff_missing',
  'parent_ends',
] as const;

/** What SHM will do when a service expires. */
export interface Renewal {
  renewal: PriceSource | (typeof NON_RENEWAL_REASONS)[number];
  /** Of a whole period. Null when SHM will not attempt a charge. */
  cost: number | null;
  /** Present when the present funds buy a shorter period. */
  partial?: true;
}

export interface RenewalForecast<Service> {
  renewals: { service: Service; renewal: Renewal }[];
  /** The payment, made now, with which each renewal that has a `cost` gets a whole period. */
  shortfall: number | null;
}

/** Predicts the next renewal of each of `expiringServices`, which are ACTIVE services of `snapshot`. */
export function predictRenewals<Service extends BilledService>(
  snapshot: BillingSnapshot,
  expiringServices: readonly Service[],
): RenewalForecast<Service> {
  const overdueServices = snapshot.services.filter(
    (service) => service.status === 'ACTIVE' && isExpiredAt(service, snapshot.nowMs),
  );
  const schedule = sortBy(
    [...new Set([...overdueServices, ...expiringServices])]
      .filter(({ auto_bill }) => auto_bill)
      .map(({ user_service_id: id, expire }) => ({
        id,
        timeMs: Math.max(parseLocalTime(expire ?? ''), snapshot.nowMs),
      })),
    ['timeMs', 'id'],
  );
  const runRenewals = (payment: number, funds = snapshot.funds): BillingRun => {
    const run = new BillingRun({ ...snapshot, funds });
    if (payment > 0) run.addPayment(payment);
    for (const { id, timeMs } of schedule) {
      run.nowMs = timeMs;
      if (run.getService(id).status === 'ACTIVE') run.touchService(run.getService(id));
    }
    return run;
  };

  const fundedCharges = runRenewals(0, { ...snapshot.funds, can_overdraft: true }).listCharges();
  const presentRun = runRenewals(0);
  const predictRenewal = (service: BilledService): Renewal => {
    const { source } = resolveNextPeriod(service, snapshot);
    const charge = fundedCharges.find(({ userServiceId }) => userServiceId === service.user_service_id);
    if (!charge && (!service.auto_bill || service.config.no_auto_renew))
      return { renewal: 'auto_renewal_off', cost: null };
    if (source === 'not_billed') return { renewal: 'last_charge', cost: 0 };
    if (source === 'set_to_end' || source === 'next_tariff_missing') return { renewal: source, cost: null };
    if (!charge?.isStarted) return { renewal: 'parent_ends', cost: null };
    const isPartial = presentRun
      .listCharges()
      .some((each) => each.userServiceId === charge.userServiceId && each.isStarted && each.isPartial);
    return { renewal: source, cost: charge.price.expected, ...(isPartial && { partial: true }) };
  };

  const renewals = expiringServices.map((service) => ({ service, renewal: predictRenewal(service) }));
  const chargedIds = renewals
    .filter(({ service, renewal }) => service.current && renewal.cost !== null)
    .map(({ service }) => service.user_service_id);
  return {
    renewals,
    shortfall: findShortfall(chargedIds, (payment) => (payment > 0 ? runRenewals(payment) : presentRun)),
  };
}
