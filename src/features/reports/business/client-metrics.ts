import { computePercentage } from '../../../common/money.js';
import { DAY_MS } from '../../../common/time.js';
import type { ClientChanges, TrialSummary } from './business-report.schema.js';
import { CONVERSION_WINDOW_DAYS } from './definitions.js';
import { containsTime, type TimeBounds } from './report-period.js';
import { RENEWAL_LAG_MS, type Timeline } from './timeline.js';

export function countClientChanges(timeline: Timeline, bounds: TimeBounds, nowMs: number): ClientChanges {
  const { charges, clientCount, firstPaidTimes } = timeline;
  const cutoffTime = Math.min(bounds.toMs, nowMs - RENEWAL_LAG_MS);
  const hasPaid = new Uint8Array(clientCount);
  const hasEnded = new Uint8Array(clientCount);
  const isRunning = new Uint8Array(clientCount);
  for (const { clientIndex, start, end, free, paid } of charges) {
    if (paid && containsTime(bounds, start)) hasPaid[clientIndex] = 1;
    if (free) continue;
    if (end >= bounds.fromMs && end <= cutoffTime) hasEnded[clientIndex] = 1;
    if (start <= cutoffTime + RENEWAL_LAG_MS && end > cutoffTime) isRunning[clientIndex] = 1;
  }

  const changes = { new: 0, renewed: 0, lapsed: 0 };
  for (let index = 0; index < clientCount; index++) {
    if (containsTime(bounds, firstPaidTimes[index] ?? Infinity)) changes.new++;
    else if (hasPaid[index]) changes.renewed++;
    if (hasEnded[index] && !isRunning[index]) changes.lapsed++;
  }
  return changes;
}

export function summarizeTrials(
  { trials, firstPaidTimes }: Timeline,
  bounds: TimeBounds,
  nowMs: number,
): TrialSummary {
  const counts = { started: 0, ended: 0, converted: 0, undecided: 0 };
  for (const trial of trials) {
    if (containsTime(bounds, trial.start)) counts.started++;
    if (!containsTime(bounds, trial.end) || trial.end > nowMs) continue;
    const deadline = trial.end + CONVERSION_WINDOW_DAYS * DAY_MS;
    counts.ended++;
    if ((firstPaidTimes[trial.clientIndex] ?? Infinity) <= deadline) counts.converted++;
    else if (deadline > nowMs) counts.undecided++;
  }
  return { ...counts, conversionPercent: computePercentage(counts.converted, counts.ended) };
}
