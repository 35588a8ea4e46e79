import { clamp, median } from 'es-toolkit';
import { MINUTE_MS } from '../../../common/time.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { isOnlineDrop, type OnlineDropThreshold } from '../../../remna/domain/status/availability.js';
import type { OnlineHistory, SampleClass } from './online-count.repository.js';
import type { OnlineComparison } from './reachability.schema.js';

const MIN_HISTORY_DAYS = 3;
/** A quiet day lowers expectations at most this far, so that a block of every node is still a drop. */
const MIN_FLEET_FACTOR = 0.5;
/** A count between the threshold and this multiple of it is undetermined, which prevents flapping. */
const RECOVERY_FACTOR = 1.5;
/** Of a Poisson count after the square-root transform. A small node is often nearly empty by chance. */
const MIN_Z_SCORE = 5.5;
/** Customers take this long to return to a node that has reconnected. */
const RECONNECTION_MS = 5 * MINUTE_MS;

export interface Baseline {
  online: number;
  basis: NonNullable<OnlineComparison['basis']>;
}

export interface OnlineAssessment {
  comparison: OnlineComparison;
  /** How the current count enters the history. */
  sampleClass: SampleClass;
}

export function computeBaseline(history: OnlineHistory | undefined): Baseline | undefined {
  if (!history) return undefined;
  if (history.sameHour.length >= MIN_HISTORY_DAYS)
    return { online: median(history.sameHour), basis: 'same_hour' };
  const [online] = history.recentHours;
  return online === undefined ? undefined : { online, basis: 'recent_hours' };
}

/** Lowers the baseline of `node` by how far the other nodes are below theirs. */
export function adjustToFleet(
  node: PanelNode,
  baselines: Map<PanelNode, Baseline | undefined>,
  { minExpected }: OnlineDropThreshold,
): Baseline | undefined {
  const baseline = baselines.get(node);
  const ratios = [...baselines].flatMap(([other, { online } = { online: 0 }]) =>
    other !== node && online > 0 && online >= minExpected ? [other.usersOnline / online] : [],
  );
  const factor = ratios.length > 0 ? clamp(median(ratios), MIN_FLEET_FACTOR, 1) : 1;
  return baseline && { ...baseline, online: baseline.online * factor };
}

/** `peak` is that of the node's history, or 0. */
export function assessOnlineCount(
  node: PanelNode,
  baseline: Baseline | undefined,
  peak: number,
  threshold: OnlineDropThreshold,
): OnlineAssessment {
  const { usersOnline } = node;
  const expected = baseline ? Math.round(baseline.online) : null;
  const basis = baseline?.basis ?? null;
  const hasOwnBaseline = basis === 'same_hour' || basis === 'recent_hours';
  const state = baseline ? compareWithBaseline(node, baseline, threshold) : 'undetermined';
  // The few users that a block leaves match a night's baseline. Without its own baseline, which a long block leaves
  // without samples, a node matches its share of a fleet that is blocked too, or of its own decayed traffic.
  const isBelowPeak =
    usersOnline <
    Math.min(getRecoveryCount(peak, threshold), hasOwnBaseline ? threshold.minExpected : Infinity);
  const comparison: OnlineComparison = {
    state: state === 'normal' && isBelowPeak ? 'undetermined' : state,
    expected,
    basis,
  };

  if (hasJustConnected(node) || (isBelowPeak && !hasOwnBaseline))
    return { comparison, sampleClass: 'anomalous' };
  if (state === 'normal' || (expected ?? 0) < threshold.minExpected)
    return { comparison, sampleClass: 'normal' };
  // A partial recovery would drag the baseline down too.
  return { comparison, sampleClass: hasOwnBaseline ? 'anomalous' : 'suspect' };
}

function compareWithBaseline(
  node: PanelNode,
  { online }: Baseline,
  threshold: OnlineDropThreshold,
): OnlineComparison['state'] {
  const { usersOnline } = node;
  if (usersOnline > 0 && usersOnline >= getRecoveryCount(online, threshold)) return 'normal';
  const isSignificant = 2 * (Math.sqrt(online) - Math.sqrt(usersOnline)) >= MIN_Z_SCORE;
  return isSignificant && !hasJustConnected(node) && isOnlineDrop(usersOnline, online, threshold)
    ? 'dropped'
    : 'undetermined';
}

function getRecoveryCount(expected: number, { ratio }: OnlineDropThreshold): number {
  return Math.min(1, RECOVERY_FACTOR * ratio) * expected;
}

function hasJustConnected({ lastStatusChange }: PanelNode): boolean {
  return Date.now() - Date.parse(lastStatusChange ?? '') < RECONNECTION_MS;
}
