import { pick, sortBy } from 'es-toolkit';
import { roundAmount } from '../../../../common/money.js';
import { computeAffordablePeriod, computePeriodEnd } from './calendar.js';
import {
  addFunds,
  type Amounts,
  computeDeficit,
  getUsableBonus,
  splitCharge,
  subtractFunds,
} from './funds.js';
import { createPeriod, getPrice, type Price, resolveNextPeriod } from './pricing.js';
import { applySettlement, computeSettlement, type Settlement } from './settlement.js';
import {
  type BilledService,
  type BillingSnapshot,
  formatLocalTime,
  type Funds,
  isExpiredAt,
  listAncestors,
  listChildren,
  parseLocalTime,
  type Period,
  type SuccessorTariff,
} from './snapshot.js';

/** An attempt to start a period. `cash` and `bonus` are what was taken. */
export interface Charge extends Amounts {
  type: 'charge';
  userServiceId: number;
  /** Of a whole period. */
  price: Price;
  isStarted: boolean;
  /** SHM shortened the period to what the funds buy. */
  isPartial: boolean;
  /** What the balance lacked for a whole period. */
  deficit: number;
}

export interface Removal {
  type: 'removal';
  userServiceId: number;
  settlement: Settlement;
}

/** The status that a service gets, or that it renews and keeps its status. Undefined when SHM does nothing. */
type Transition = 'ACTIVE' | 'BLOCK' | 'NOT PAID' | 'REMOVED' | 'renewed' | undefined;

const TARIFF_KEYS = [
  'service_id',
  'category',
  'cost',
  'period',
  'no_discount',
  'is_composite',
  'config',
  'next',
] as const;

/** Runs SHM's billing (Billing.pm, USObject.pm) on a copy of a snapshot, and records what it does. */
export class BillingRun {
  readonly services: BilledService[];
  readonly entries: (Charge | Removal)[] = [];
  funds: Funds;
  nowMs: number;
  /** False once SHM has shortened a period to zero or negative funds, for which its result is not modelled. */
  isPredictable = true;
  /** The whole price and the deficit of each shortened period that has not been attempted yet. */
  private readonly shortenedPeriods = new Map<Period, Pick<Charge, 'price' | 'deficit'>>();

  constructor(private readonly snapshot: BillingSnapshot) {
    this.services = sortBy(snapshot.services, ['user_service_id']).map((service) => ({ ...service }));
    this.funds = snapshot.funds;
    this.nowMs = snapshot.nowMs;
  }

  getService(userServiceId: number): BilledService {
    const service = this.services.find(({ user_service_id }) => user_service_id === userServiceId);
    if (!service) throw new Error(`The billing snapshot has no user_service_id=${userServiceId}`);
    return service;
  }

  listCharges(): Charge[] {
    return this.entries.filter((entry) => entry.type === 'charge');
  }

  /** A payment, and the `activate_services` task that it queues. */
  addPayment(cash: number): void {
    this.funds = addFunds(this.funds, { cash, bonus: 0 });
    const waitingServices = this.services.filter(
      ({ auto_bill, status }) => auto_bill && (status === 'BLOCK' || status === 'NOT PAID'),
    );
    for (const service of waitingServices) this.touchService(service);
  }

  touchService(service: BilledService, parentTransition: Transition = 'renewed'): void {
    this.applyTransition(service, this.processService(service, parentTransition));
  }

  stopService(service: BilledService): void {
    this.applyTransition(service, 'BLOCK');
  }

  /** Unlike a touch, it renews a tariff with `no_auto_renew`. */
  activateService(service: BilledService): void {
    if (!this.hasExpired(service) || this.renewService(service) === 'ACTIVE')
      this.applyTransition(service, 'ACTIVE');
  }

  changeTariff(service: BilledService, tariff: SuccessorTariff): void {
    if (service.status !== 'ACTIVE') {
      this.beginPeriod(service, createPeriod(tariff, this.funds), tariff);
      return this.touchService(service);
    }
    if (!this.hasExpired(service)) {
      this.funds = applySettlement(this.settleService(service), this.funds);
      service.expire = formatLocalTime(this.nowMs);
    }
    this.renewOnTariff(service, tariff);
  }

  /** The renewal of an expired service whose `next` is `tariff`. */
  renewOnTariff(service: BilledService, tariff: SuccessorTariff): void {
    this.beginPeriod(service, createPeriod(tariff, this.funds), tariff);
    this.applyTransition(service, this.chargeRenewal(service));
  }

  private processService(service: BilledService, parentTransition: Transition): Transition {
    if (service.status === 'PROGRESS' || service.status === 'REMOVED') return undefined;
    if (!service.current || parentTransition === 'REMOVED') return parentTransition;
    if (service.expire === null) return this.chargePeriod(service) ? 'ACTIVE' : 'NOT PAID';
    if (!this.hasExpired(service) || service.status === 'INIT' || service.status === 'ERROR')
      return undefined;
    return service.config.no_auto_renew ? blockIfActive(service) : this.renewService(service);
  }

  /** Any transition of a parent, a block too, makes SHM bill its children that are due. */
  private applyTransition(service: BilledService, transition: Transition): void {
    if (!transition) return;
    for (const child of listChildren(service, this.services)) this.touchService(child, transition);
    if (transition !== 'renewed') service.status = transition;
  }

  private renewService(service: BilledService): Transition {
    const [parent] = listAncestors(service, this.services);
    if (parent && this.hasExpired(parent)) return blockIfActive(service);
    const next = resolveNextPeriod(service, { funds: this.funds, tariffs: this.snapshot.tariffs });
    if (next.source === 'set_to_end') {
      const settlement = this.settleService(service);
      this.funds = applySettlement(settlement, this.funds);
      this.entries.push({ type: 'removal', userServiceId: service.user_service_id, settlement });
      return 'REMOVED';
    }
    if (!next.period) return undefined;
    if (next.source === 'last_charge' || next.successor)
      this.beginPeriod(service, next.period, next.successor);
    else if (next.period !== service.current)
      Object.assign(service, { current: next.period, queued: service.queued.slice(1) });
    return this.chargeRenewal(service);
  }

  private chargeRenewal(service: BilledService): Transition {
    if (!this.chargePeriod(service)) return blockIfActive(service);
    return service.status === 'ACTIVE' ? 'renewed' : 'ACTIVE';
  }

  /** Makes a new period the current one. SHM shortens it while the old tariff and the old period still apply. */
  private beginPeriod(service: BilledService, period: Period, successor?: SuccessorTariff): void {
    const tariff = successor ?? service;
    service.current = tariff.config.allow_partial_period ? this.shortenPeriod(service, period) : period;
    if (successor) Object.assign(service, pick(successor, TARIFF_KEYS), { queued: [] });
  }

  private shortenPeriod(service: BilledService, period: Period): Period {
    const deficit = this.checkFunds(service, period.total);
    if (deficit === 0) return period;
    const total = roundAmount(this.funds.balance + getUsableBonus(this.funds, this.funds.balance, service));
    const months = computeAffordablePeriod(total, { cost: period.cost, period: period.months });
    if (total < 0 || (months === 0 && this.snapshot.billingType === 'Honest')) this.isPredictable = false;
    if (months <= 0) return period;
    const shortened = { ...period, total, months };
    this.shortenedPeriods.set(shortened, { price: getPrice(period), deficit: deficit ?? 0 });
    return shortened;
  }

  private chargePeriod(service: BilledService): boolean {
    const { current: period, user_service_id: userServiceId } = service;
    if (!period) return true;
    const price = getPrice(period);
    const deficit = period.withdraw_date ? 0 : this.checkFunds(service, period.total);
    const isStarted = deficit === 0;
    const amounts = splitCharge(this.funds, isStarted ? price.expected : 0, service);
    const whole = this.shortenedPeriods.get(period);
    const isPartial = this.shortenedPeriods.delete(period);
    this.entries.push({
      type: 'charge',
      userServiceId,
      price,
      isStarted,
      isPartial,
      deficit: deficit ?? 0,
      ...amounts,
      ...whole,
    });
    if (!isStarted) return false;

    this.funds = subtractFunds(this.funds, amounts);
    const startMs =
      service.expire && service.status !== 'BLOCK' ? parseLocalTime(service.expire) : this.nowMs;
    service.expire = formatLocalTime(computePeriodEnd(startMs, period.months, this.snapshot.billingType));
    const payment = { total: amounts.cash, bonus: amounts.bonus, withdraw_date: formatLocalTime(this.nowMs) };
    service.current = { ...period, ...(period.withdraw_date ? {} : payment), end_date: service.expire };
    return true;
  }

  /** Returns the deficit, or null for the child of an unpaid composite, which no balance starts. */
  private checkFunds(service: BilledService, total: number): number | null {
    const root = listAncestors(service, this.services).at(-1) ?? service;
    if (root.is_composite && root !== service && !root.current?.withdraw_date) return null;
    const checkedTotal = root.is_composite && root === service ? this.sumCurrentTotals(root) : total;
    return computeDeficit(this.funds, total, service, checkedTotal);
  }

  /** A child that is paid for counts too, with the cash that it cost. */
  private sumCurrentTotals(service: BilledService): number {
    return listChildren(service, this.services).reduce(
      (sum, child) => sum + this.sumCurrentTotals(child),
      service.current?.total ?? 0,
    );
  }

  private settleService(service: BilledService): Settlement {
    return computeSettlement(service, { billingType: this.snapshot.billingType, nowMs: this.nowMs });
  }

  private hasExpired(service: BilledService): boolean {
    return isExpiredAt(service, this.nowMs);
  }
}

function blockIfActive({ status }: BilledService): Transition {
  return status === 'ACTIVE' ? 'BLOCK' : undefined;
}
