import { sumAmounts } from '../../../common/money.js';
import { ToolError } from '../../../toolkit/index.js';
import { BillingRun } from './model/billing-run.js';
import { type Amounts, sumCharges } from './model/funds.js';
import { createPeriod, FREE, getPrice, type Price, resolveNextPeriod, sumPrices } from './model/pricing.js';
import { findShortfall } from './model/shortfall.js';
import {
  type BilledService,
  type BillingSnapshot,
  isExpiredAt,
  listDescendants,
  parseLocalTime,
  type SuccessorTariff,
} from './model/snapshot.js';
import type { TariffBundle } from './tariff-bundle.service.js';

/** What SHM charges for one operation on a service. */
export interface Bill {
  /** The service's tariff afterwards. */
  tariff: SuccessorTariff;
  /** Whether a new period of the service starts. */
  isStarted: boolean;
  /** The funds are insufficient, and the tariff lets SHM spend all of them on a shorter period. */
  partial: boolean;
  /** Of whole periods, with the children that are due. */
  price: Price;
  /** What SHM takes. It can start a child although the service itself does not start. */
  charged: Amounts & { total: number };
  /** The payment that starts a whole period; 0 when the funds suffice, and null when it is unknown. */
  shortfall: number | null;
}

interface Target {
  snapshot: BillingSnapshot;
  service: Pick<BilledService, 'user_service_id' | 'expire'>;
}

type Operation = (run: BillingRun, service: BilledService) => void;

export function predictTouch(target: Target): Bill {
  requireSuccessor(target);
  return predictBill(target, (run, service) => run.touchService(service));
}

export function predictStop(target: Target): Bill {
  return predictBill(target, (run, service) => run.stopService(service));
}

export function predictManualActivation(target: Target): Bill {
  requireSuccessor(target);
  return predictBill(target, (run, service) => run.activateService(service));
}

export function predictImmediateChange(target: Target, tariff: SuccessorTariff): Bill {
  return predictBill(target, (run, service) => run.changeTariff(service, tariff));
}

/** With the funds that the client has now. */
export function predictScheduledChange({ snapshot, service }: Target, tariff: SuccessorTariff): Bill {
  const nowMs = Math.max(snapshot.nowMs, service.expire ? parseLocalTime(service.expire) : 0);
  return predictBill({ snapshot: { ...snapshot, nowMs }, service }, (run, each) =>
    run.renewOnTariff(each, tariff),
  );
}

/** Only a child marked `pay_always` is charged, whatever the price list shows for the bundle. */
export function predictOrder(snapshot: BillingSnapshot, bundle: TariffBundle): Bill {
  const services = [...snapshot.services];
  const addService = ({ tariff, qnt, children }: TariffBundle, parent: number | null): BilledService => {
    const service: BilledService = {
      ...tariff,
      user_service_id: Math.max(0, ...services.map((each) => each.user_service_id)) + 1,
      parent,
      status: 'INIT',
      auto_bill: true,
      expire: null,
      current: parent === null || tariff.pay_always ? createPeriod(tariff, snapshot.funds, { qnt }) : null,
      queued: [],
    };
    services.push(service);
    for (const child of children) addService(child, service.user_service_id);
    return service;
  };
  const service = addService(bundle, null);
  return predictTouch({ snapshot: { ...snapshot, services }, service });
}

function predictBill({ snapshot, service: { user_service_id: id } }: Target, operate: Operation): Bill {
  const createRun = (): BillingRun => {
    const run = new BillingRun(snapshot);
    operate(run, run.getService(id));
    return run;
  };
  const run = createRun();
  if (!run.isPredictable)
    throw new ToolError(
      'precondition_failed',
      `The charge for user_service_id=${id} cannot be predicted: allow_partial_period is set, and balance=${run.funds.balance} buys no time`,
      { remedy: 'Bring the balance above zero first.' },
    );

  const service = run.getService(id);
  const charges = run.listCharges();
  const ownCharge = charges.find(({ userServiceId }) => userServiceId === id);
  const dueChildren = listDescendants(service, snapshot.services).filter(
    (child) => child.expire === null || isExpiredAt(child, snapshot.nowMs),
  );
  const { cash, bonus } = sumCharges(charges);
  const computeShortfall = (): number | null =>
    findShortfall([id], (payment) => {
      const paidRun = createRun();
      paidRun.entries.length = 0;
      paidRun.addPayment(payment);
      const waiting = paidRun.getService(id);
      // A payment skips these, so they need an explicit activation afterwards.
      if (waiting.status === 'BLOCK' && (!waiting.auto_bill || waiting.config.no_auto_renew))
        paidRun.activateService(waiting);
      else if (!waiting.auto_bill) paidRun.touchService(waiting);
      return paidRun;
    });
  return {
    tariff: service,
    isStarted: ownCharge?.isStarted ?? false,
    partial: Boolean(ownCharge?.isStarted && ownCharge.isPartial),
    price: sumPrices([
      ownCharge?.price ?? FREE,
      ...dueChildren.map((child) => getPrice(resolveNextPeriod(child, snapshot).period)),
    ]),
    charged: { cash, bonus, total: sumAmounts([cash, bonus]) },
    shortfall: !ownCharge || ownCharge.isStarted ? 0 : computeShortfall(),
  };
}

function requireSuccessor({ snapshot, service: { user_service_id } }: Target): void {
  const service = new BillingRun(snapshot).getService(user_service_id);
  if (
    !isExpiredAt(service, snapshot.nowMs) ||
    resolveNextPeriod(service, snapshot).source !== 'next_tariff_missing'
  )
    return;
  throw new ToolError(
    'precondition_failed',
    `user_service_id=${user_service_id} is scheduled to change to service_id=${service.next}, which does not exist, so SHM cannot renew it`,
    { remedy: 'Run cancel_scheduled_change first.' },
  );
}
