import { Decimal } from 'decimal.js';
import { parseDateTime } from '../../../common/time.js';
import type { LoadBalancer } from '../../../hetzner/api/load-balancer.repository.js';
import type { HetznerServer } from '../../../hetzner/api/server.repository.js';
import type { ObservationWindow } from './hetzner-cost.schema.js';

/** Hetzner counts traffic in binary terabytes. */
const TERABYTE = 2 ** 40;
/** A shorter observation counts as this long, so that one burst does not inflate the projection. */
const MIN_HOURS = 24;
const EARLY_DAYS = 3;

export type MeteredResource = HetznerServer | LoadBalancer;

export interface TrafficProjection {
  projectedBytes: number | null;
  overageCost: Decimal | null;
}

/** Extrapolates outgoing traffic, the only billed direction, linearly to the end of the calendar month. */
export function projectTraffic(resource: MeteredResource, now: Temporal.ZonedDateTime): TrafficProjection {
  const { outgoing_traffic: used, included_traffic: included } = resource;
  if (used === null) return { projectedBytes: null, overageCost: null };
  const hour = getStartOfHour(now);
  const elapsedHours = countObservedHours([resource], now);
  const remainingHours = getStartOfMonth(hour).add({ months: 1 }).since(hour).total('hours');
  const projectedBytes = Math.round(used + (used * remainingHours) / Math.max(elapsedHours, MIN_HOURS));

  if (included === null) return { projectedBytes, overageCost: null };
  if (projectedBytes <= included) return { projectedBytes, overageCost: new Decimal(0) };
  const { prices } = 'server_type' in resource ? resource.server_type : resource.load_balancer_type;
  const price = prices.find(({ location }) => location === resource.location.name);
  const perTb = price?.price_per_tb_traffic?.net;
  return {
    projectedBytes,
    overageCost: perTb ? new Decimal(projectedBytes - included).div(TERABYTE).times(perTb) : null,
  };
}

/** The shortest observation period among `resources` in this month. */
export function getObservationWindow(
  resources: MeteredResource[],
  now: Temporal.ZonedDateTime,
): ObservationWindow {
  const days = countObservedHours(resources, now) / 24;
  return { daysObserved: Math.floor(days * 10) / 10, early: days < EARLY_DAYS };
}

function countObservedHours(resources: MeteredResource[], now: Temporal.ZonedDateTime): number {
  const hour = getStartOfHour(now);
  const starts = [getStartOfMonth(hour), ...resources.map(({ created }) => parseDateTime(created))];
  return Math.max(0, Math.min(...starts.map((start) => hour.since(start).total('hours'))));
}

function getStartOfHour(time: Temporal.ZonedDateTime): Temporal.ZonedDateTime {
  return time.withTimeZone('UTC').round({ smallestUnit: 'hour', roundingMode: 'floor' });
}

function getStartOfMonth(time: Temporal.ZonedDateTime): Temporal.ZonedDateTime {
  return time.with({ day: 1 }).startOfDay();
}
