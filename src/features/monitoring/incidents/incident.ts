import { DAY_MS } from '../../../common/time.js';
import type { Settings } from '../../../settings/settings.js';
import { toInstallationKey } from '../../../store/columns.js';
import { sortBy } from 'es-toolkit';
import type { Finding, Resource, Severity } from '../finding.js';
import { getSeverityRank } from '../finding.js';

const MAX_TIMELINE_LENGTH = 50;

export const TIMELINE_EVENT_TYPES = [
  'detected',
  'opened',
  'changed',
  'worsened',
  'acknowledged',
  'silenced',
  'silence_ended',
  'resolved',
] as const;

export interface TimelineEvent {
  atMs: number;
  type: (typeof TIMELINE_EVENT_TYPES)[number];
  detail?: string;
}

/** What one check has reported about the resource. */
export interface Observation {
  findings: Finding[];
  failureCount: number;
  successCount: number;
  /** The first of the current run of successes. */
  recoveredAtMs?: number;
}

/** One period during which one resource had findings. Stored as JSON. */
export interface Incident {
  format: 1;
  id: string;
  resource: Resource;
  state: 'pending' | 'open' | 'resolved';
  startedAtMs: number;
  endedAtMs: number | null;
  /** The latest findings, most severe first, and never empty. The first names the incident. */
  findings: [Finding, ...Finding[]];
  /** By check name. */
  observations: Record<string, Observation>;
  /** What listeners were last told, to detect that it has worsened. */
  reported?: { severity: Severity; count: number };
  acknowledgedBy?: string;
  /** Whether the resource was silenced at the latest check. */
  wasSilenced?: boolean;
  timeline: TimelineEvent[];
}

/** The arguments of `outage_compensate`. */
export interface Outage {
  node: string;
  from: string;
  to: string;
  days: number;
}

/** Installations can share a store. Hetzner's id changes with its token, so it counts only when it is alone. */
export function getMonitoredInstallation(settings: Settings): string {
  const backends = settings.backends.length > 1 ? ['shm', 'remna'] : settings.backends;
  return toInstallationKey(
    'monitor',
    backends
      .map((backend) => settings.getInstallationId(backend))
      .join(' ')
      .trim(),
  );
}

/** A full timeline keeps its first two events, the detection and the opening. */
export function appendEvent(incident: Incident, type: TimelineEvent['type'], detail?: string): void {
  incident.timeline.push({ atMs: Date.now(), type, detail });
  if (incident.timeline.length > MAX_TIMELINE_LENGTH) incident.timeline.splice(2, 1);
}

export function sortIncidents(incidents: Incident[]): Incident[] {
  return sortBy(incidents, [
    ({ findings }) => getSeverityRank(findings[0]),
    ({ startedAtMs }) => -startedAtMs,
  ]);
}

/** Null unless `incident` is a node's, and resolved. `days` is its duration, rounded up. */
export function getOutage({ resource, startedAtMs, endedAtMs, findings }: Incident): Outage | null {
  if (endedAtMs === null || findings[0].outageSinceMs === undefined) return null;
  return {
    node: resource.id.replace(/^node:/, ''),
    from: new Date(startedAtMs).toISOString(),
    to: new Date(endedAtMs).toISOString(),
    days: Math.max(1, Math.ceil((endedAtMs - startedAtMs) / DAY_MS)),
  };
}
