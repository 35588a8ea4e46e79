import { sumAmounts } from '../../../../common/money.js';
import { BillingRun, type Charge } from './billing-run.js';
import { type BillingSnapshot, listAncestors, listDescendants } from './snapshot.js';

/** Each step funds one more service, so a client needs far fewer. */
const MAX_SEARCH_STEPS = 100;

export interface ActivationCost {
  /** The price of the next period, with a composite's children. Null when SHM would charge none. */
  due: number | null;
  /** The payment that starts the service. Null when none does, or the outcome is not predictable. */
  shortfall: number | null;
}

export function isWholePeriod({ isStarted, isPartial }: Charge): boolean {
  return isStarted && !isPartial;
}

/**
 * The smallest payment for which `runWithPayment` starts a whole period of each of `userServiceIds`, or null.
 * It is searched for, because SHM spends a payment on the client's older waiting services first.
 */
export function findShortfall(
  userServiceIds: readonly number[],
  runWithPayment: (payment: number) => BillingRun,
): number | null {
  let payment = 0;
  for (let step = 0; step < MAX_SEARCH_STEPS; step++) {
    const run = runWithPayment(payment);
    const charges = run.listCharges();
    const unfunded = userServiceIds
      .filter((id) => !charges.some((charge) => charge.userServiceId === id && isWholePeriod(charge)))
      .map((id) => run.getService(id));
    if (unfunded.length === 0) return run.isPredictable ? payment : null;

    const requiredIds = unfunded
      .flatMap((service) => [service, ...listAncestors(service, run.services)])
      .map(({ user_service_id }) => user_service_id);
    // A partial period absorbs any payment until it is whole.
    const obstacle = charges.find(
      ({ userServiceId, deficit, isPartial, isStarted }) =>
        deficit > 0 && (requiredIds.includes(userServiceId) || (isPartial && isStarted)),
    );
    if (!obstacle) return null;
    payment = sumAmounts([payment, obstacle.deficit]);
  }
  return null;
}

/** What a BLOCK or NOT PAID service needs in order to start. */
export function predictActivationCost(snapshot: BillingSnapshot, userServiceId: number): ActivationCost {
  const shortfall = findShortfall([userServiceId], (payment) => {
    const run = new BillingRun(snapshot);
    run.addPayment(payment);
    // With `auto_bill` off no payment starts it, but funds that suffice already are worth reporting.
    const service = run.getService(userServiceId);
    if (payment === 0 && !service.auto_bill) run.touchService(service);
    return run;
  });
  return { due: computeAmountDue(snapshot, userServiceId), shortfall };
}

function computeAmountDue(snapshot: BillingSnapshot, userServiceId: number): number | null {
  const run = new BillingRun({ ...snapshot, funds: { ...snapshot.funds, can_overdraft: true } });
  const service = run.getService(userServiceId);
  for (const each of [...listAncestors(service, run.services).toReversed(), service]) {
    if (each.status === 'BLOCK' && each.expire !== null) run.activateService(each);
    else run.touchService(each);
  }
  const billedIds = [service, ...(service.is_composite ? listDescendants(service, run.services) : [])].map(
    ({ user_service_id }) => user_service_id,
  );
  const charges = run.listCharges().filter((charge) => billedIds.includes(charge.userServiceId));
  return charges.some((charge) => charge.userServiceId === userServiceId && charge.isStarted)
    ? sumAmounts(charges.map(({ price }) => price.expected))
    : null;
}
