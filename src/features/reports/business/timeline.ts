import { HOUR_MS } from '../../../common/time.js';
import type { ReadModelDatabase } from '../../../read-model/index.js';
import { findTrial } from '../../../shm/domain/billing/withdrawal-history.js';
import { type Charge, type ChargeList, listCharges } from './charge-rows.js';
import { floorToSecond, SECOND_MS } from './report-period.js';

/** SHM renews from a periodic job, some minutes after a period ends. */
export const RENEWAL_LAG_MS = HOUR_MS;

/**
 * What the figures of any period are computed from. At any time a service has at most one running charge.
 * The typed arrays are indexed by `clientIndex`, and hold Infinity for a client with no such charge.
 */
export interface Timeline extends ChargeList {
  firstPaidTimes: Float64Array;
  firstRecurringTimes: Float64Array;
  trials: Charge[];
  /** Top-level services with the status ACTIVE, by tariff id. */
  activeNow: Map<number, number>;
}

export async function buildTimeline(database: ReadModelDatabase): Promise<Timeline> {
  const { charges, clientCount, missingServiceIds } = await listCharges(database, floorToSecond(Date.now()));
  const activeRows = await database
    .selectFrom('hq_read_services')
    .select(({ fn }) => ['service_id', fn.countAll<number>().as('service_count')])
    .where('status', '=', 'ACTIVE')
    .where('parent', 'is', null)
    .groupBy('service_id')
    .execute();
  joinSuccessiveCharges(charges);

  const findFirstTimes = (isCounted: (charge: Charge) => boolean): Float64Array => {
    const times = new Float64Array(clientCount).fill(Infinity);
    for (const charge of charges)
      if (isCounted(charge))
        times[charge.clientIndex] = Math.min(times[charge.clientIndex] ?? Infinity, charge.start);
    return times;
  };
  return {
    charges,
    clientCount,
    missingServiceIds,
    firstPaidTimes: findFirstTimes(({ paid }) => paid),
    firstRecurringTimes: findFirstTimes(({ monthlyCents }) => monthlyCents > 0),
    trials: listTrials(charges),
    activeNow: new Map(activeRows.map((row) => [row.service_id, row.service_count])),
  };
}

export function isRunningAt({ start, runsUntil }: Charge, timeMs: number): boolean {
  return start <= timeMs && timeMs <= runsUntil;
}

/** By `clientIndex`. */
export function sumMrrCents({ charges, clientCount }: Timeline, timeMs: number): Float64Array {
  const cents = new Float64Array(clientCount);
  for (const charge of charges)
    if (isRunningAt(charge, timeMs))
      cents[charge.clientIndex] = (cents[charge.clientIndex] ?? 0) + charge.monthlyCents;
  return cents;
}

/** A charge runs until its successor starts, if they overlap or only the renewal lag is between them. */
function joinSuccessiveCharges(charges: readonly Charge[]): void {
  const successorStarts = new Map<number, number>();
  for (const charge of charges.toReversed()) {
    const successorStart = successorStarts.get(charge.userServiceId) ?? Infinity;
    if (successorStart !== Infinity && successorStart <= charge.runsUntil + RENEWAL_LAG_MS)
      charge.runsUntil = successorStart - SECOND_MS;
    successorStarts.set(charge.userServiceId, Math.min(successorStart, charge.start));
  }
}

function listTrials(charges: readonly Charge[]): Charge[] {
  const candidates = new Set(charges.filter(({ free }) => free).map(({ clientIndex }) => clientIndex));
  const histories = Map.groupBy(
    charges.filter(({ clientIndex }) => candidates.has(clientIndex)),
    ({ clientIndex }) => clientIndex,
  );
  return [...histories.values()].flatMap((history) => findTrial(history) ?? []);
}
