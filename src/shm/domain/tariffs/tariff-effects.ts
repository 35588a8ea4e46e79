import { round } from 'es-toolkit';
import { type Effects, NO_EFFECTS, type Subject } from '../../../plan/index.js';
import type { StoredTariff } from '../../api/tariff-edit.repository.js';
import { getPeriodHours } from '../billing/model/calendar.js';
import { buildPriceCutEffects, MAX_UNAPPROVED_CUT_PERCENT } from '../price-cut.js';

export interface TariffTransition {
  subject: Subject;
  /** The tariff as it is, or the one that is copied. */
  source: StoredTariff;
  result: StoredTariff;
  isNew: boolean;
  /** Every tariff before the write. */
  tariffs: StoredTariff[];
}

export function isOnSale({ allow_to_order, deleted }: StoredTariff): boolean {
  return Boolean(allow_to_order) && !deleted;
}

/** Whether customers can get it who could not before. */
export function isNewlyOffered({ source, result, isNew }: TariffTransition): boolean {
  return isNew || (isOnSale(result) && !isOnSale(source)) || Boolean(source.deleted && !result.deleted);
}

/** Positive for a cut, negative for a rise. */
export function computeCutPercent(reference: StoredTariff, result: StoredTariff): number {
  const referencePrice = getHourlyPrice(reference);
  if (referencePrice === 0) return result.cost > 0 ? -Infinity : 0;
  return round(100 - (100 * getHourlyPrice(result)) / referencePrice, 2);
}

export function buildTariffEffects(transition: TariffTransition): Effects {
  const { subject, source, result, isNew, tariffs } = transition;
  const isLastOnSale =
    !isNew && isOnSale(source) && !isOnSale(result) && tariffs.filter(isOnSale).length === 1;
  const description = 'No tariff remains on sale, so customers cannot order.';
  return {
    ...NO_EFFECTS,
    ...buildGiveawayEffects(transition),
    infrastructureDisrupted: isLastOnSale ? [{ subject, description }] : [],
  };
}

function buildGiveawayEffects(transition: TariffTransition): Partial<Effects> {
  const { source, result } = transition;
  // By category, so that a chain of cheaper copies adds up like repeated cuts of one tariff.
  const category = result.category ?? '';
  const subject: Subject = { system: 'shm', type: 'category', id: category.toLowerCase(), name: category };
  const cut = { subject, amount: null };
  const isRepriced = result.cost !== source.cost || result.period !== source.period;
  if (result.cost === 0 && (isRepriced || isNewlyOffered(transition)))
    return buildPriceCutEffects({
      ...cut,
      percent: 100,
      isSteep: true,
      description: 'The tariff costs nothing.',
    });

  const [largest] = listReferences(transition)
    .map((reference) => ({ id: reference.service_id, percent: computeCutPercent(reference, result) }))
    .toSorted((left, right) => right.percent - left.percent);
  if (!largest || largest.percent <= 0) return {};
  const { id, percent } = largest;
  const description = `A day costs ${percent}% less than it does now on service_id=${id}.`;
  return buildPriceCutEffects({
    ...cut,
    percent,
    description,
    isSteep: percent > MAX_UNAPPROVED_CUT_PERCENT,
  });
}

/** A hidden tariff may be a special price, so one that goes on sale is also compared with the cheapest on sale. */
function listReferences(transition: TariffTransition): StoredTariff[] {
  const { source, result, tariffs } = transition;
  if (isOnSale(source) || !isOnSale(result)) return [source];
  const paidTariffs = tariffs
    .filter((tariff) => isOnSale(tariff) && tariff.cost > 0)
    .toSorted((left, right) => getHourlyPrice(left) - getHourlyPrice(right));
  const cheapest = paidTariffs.find(({ category }) => category === result.category) ?? paidTariffs[0];
  return cheapest ? [source, cheapest] : [source];
}

function getHourlyPrice({ cost, period }: StoredTariff): number {
  return cost / Math.max(getPeriodHours(period), 1);
}
