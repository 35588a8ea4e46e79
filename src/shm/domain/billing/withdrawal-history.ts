import { minBy } from 'es-toolkit';
import type { WithdrawalInterval } from '../../api/withdrawal.repository.js';

/** The charged withdrawals of one client. */
export type WithdrawalHistory = readonly WithdrawalInterval[];

export function groupByClient(withdrawals: readonly WithdrawalInterval[]): WithdrawalHistory[] {
  return [...Map.groupBy(withdrawals, ({ user_id }) => user_id).values()];
}

export function getFirstPaidTime(history: WithdrawalHistory): number | undefined {
  return minBy(
    history.filter(({ paid }) => paid),
    ({ start }) => start,
  )?.start;
}

/** The client's first withdrawal, if it is free. */
export function findTrial<Interval extends Pick<WithdrawalInterval, 'start' | 'free'>>(
  history: readonly Interval[],
): Interval | undefined {
  const firstStart = minBy(history, ({ start }) => start)?.start;
  // A free add-on may be charged in the same second as the tariff that it comes with.
  const first = history.filter(({ start }) => start === firstStart);
  return first.every(({ free }) => free) ? first[0] : undefined;
}
