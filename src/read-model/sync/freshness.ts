import { HOUR_MS } from '../../common/time.js';
import { MAX_CLOCK_SKEW_MS } from '../../store/columns.js';
import type { TableState } from '../storage/table-state.js';

/** What a caller needs of a table. It is fixed when the call starts, so that later callers cannot starve it. */
export interface Requirement {
  generation: number;
  /** Age counts from the end of a refresh, so that one which takes longer than the maximum age still serves. */
  finishedSince: number;
  /** The earliest `asOf` that serves. */
  readSince?: number;
}

/** How often a ledger is read whole, which finds edits to old rows. */
export const MAX_PASS_INTERVAL_MS = 6 * HOUR_MS;

/** A minute of age for each second of a load. */
const POLLING_AGE_FACTOR = 60;
const MAX_POLLING_AGE_MS = 2 * HOUR_MS;

/** Polling never ends, so it accepts older rows where reading them again would occupy the API for long. */
export function getPollingMaxAgeMs({ loaded }: TableState, maxAgeMs: number): number {
  const pass = loaded?.lastPass;
  const loadDurationMs = pass?.source === 'api' ? pass.updatedAt - pass.startedAt : 0;
  return Math.max(maxAgeMs, Math.min(loadDurationMs * POLLING_AGE_FACTOR, MAX_POLLING_AGE_MS));
}

/** A time in the future was stored before the clock was set back. */
export function isRecent(timeMs: number, sinceMs: number): boolean {
  return timeMs >= sinceMs && timeMs <= Date.now() + MAX_CLOCK_SKEW_MS;
}

export function meetsRequirement(
  { loaded }: TableState,
  { generation, finishedSince, readSince = 0 }: Requirement,
): boolean {
  return (
    !!loaded &&
    loaded.lastPass.generation >= generation &&
    loaded.asOf >= readSince &&
    isRecent(loaded.finishedAt, finishedSince)
  );
}
