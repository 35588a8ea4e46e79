import type { ItemOutcome, JobReason } from '../job.js';

/** What the writes since the last start, resumption or retry have come to. */
export interface BatchHealth {
  runNumber: number;
  /** The steps that have had their small first batch. */
  triedSteps: number[];
  /** Scaled down to the last `WINDOW_SIZE` writes, so that a long healthy run does not hide a burst of errors. */
  sentCount: number;
  errorCount: number;
  unknownCount: number;
}

const WINDOW_SIZE = 100;
const MIN_ERROR_COUNT = 3;
const MAX_ERROR_RATE = 0.2;
/** Each needs a person to settle it, however low their rate is. */
const MAX_UNKNOWN_COUNT = 50;

export function getHealth(state: BatchHealth | undefined, runNumber: number): BatchHealth {
  return state?.runNumber === runNumber
    ? state
    : { runNumber, triedSteps: [], sentCount: 0, errorCount: 0, unknownCount: 0 };
}

export function addOutcomes(health: BatchHealth, step: number, outcomes: ItemOutcome[]): BatchHealth {
  const countStatuses = (...statuses: string[]): number =>
    outcomes.filter(({ status }) => statuses.includes(status)).length;
  const sentCount = countStatuses('applied', 'failed', 'partial', 'unknown');
  if (sentCount === 0) return health;
  const weight = Math.min(1, Math.max(0, WINDOW_SIZE - sentCount) / (health.sentCount || 1));
  return {
    ...health,
    triedSteps: [...new Set(health.triedSteps).add(step)],
    sentCount: health.sentCount * weight + sentCount,
    errorCount: health.errorCount * weight + countStatuses('failed', 'partial', 'unknown'),
    unknownCount: health.unknownCount + countStatuses('unknown'),
  };
}

export function findPauseReason({ sentCount, errorCount, unknownCount }: BatchHealth): JobReason | undefined {
  if (errorCount >= MIN_ERROR_COUNT && errorCount > MAX_ERROR_RATE * sentCount)
    return {
      code: 'too_many_errors',
      message: `${Math.round(errorCount)} of the last ${Math.round(sentCount)} writes failed or have an unknown outcome.`,
    };
  if (unknownCount >= MAX_UNKNOWN_COUNT)
    return { code: 'too_many_unknown', message: `${unknownCount} writes have an unknown outcome.` };
  return undefined;
}
