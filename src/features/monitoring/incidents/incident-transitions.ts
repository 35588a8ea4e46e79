import { randomUUID } from 'node:crypto';
import { sortBy, uniqBy } from 'es-toolkit';
import { type Finding, getSeverityRank } from '../finding.js';
import type { IncidentEventType } from './incident-hooks.js';
import { appendEvent, type Incident } from './incident.js';

const FAILURES_TO_OPEN = 2;
const SUCCESSES_TO_RESOLVE = 2;
/** An open incident has worsened when its count has doubled, and has grown by at least this much. */
const MIN_WORSENING_COUNT = 10;

/** What one run of one check says about one resource. */
export type Verdict = Finding[] | 'good' | 'undetermined' | 'source_failed';

export function createIncident(finding: Finding): Incident {
  const incident: Incident = {
    format: 1,
    id: randomUUID(),
    resource: finding.resource,
    state: 'pending',
    startedAtMs: finding.outageSinceMs ?? Date.now(),
    endedAtMs: null,
    findings: [finding],
    observations: {},
    timeline: [],
  };
  appendEvent(incident, 'detected', finding.kind);
  return incident;
}

/** Updates `incident` with the verdict of each check that ran, and returns the event that listeners must get. */
export function applyVerdicts(
  incident: Incident,
  verdicts: Map<string, Verdict>,
): IncidentEventType | undefined {
  const previousKinds = formatKinds(incident);
  for (const [checkName, verdict] of verdicts) updateObservation(incident, checkName, verdict);
  const observations = Object.values(incident.observations);
  refreshFindings(incident);

  if (incident.state === 'pending') {
    if (observations.every(({ failureCount }) => failureCount < FAILURES_TO_OPEN)) return undefined;
    incident.state = 'open';
    return reportEvent(incident, 'opened');
  }
  if (observations.every(({ successCount }) => successCount >= SUCCESSES_TO_RESOLVE)) {
    incident.state = 'resolved';
    incident.endedAtMs = Math.max(
      incident.startedAtMs,
      ...observations.map((each) => each.recoveredAtMs ?? 0),
    );
    return reportEvent(incident, 'resolved');
  }
  if (hasWorsened(incident)) return reportEvent(incident, 'worsened');
  if (formatKinds(incident) !== previousKinds) appendEvent(incident, 'changed', formatKinds(incident));
  return undefined;
}

function updateObservation({ state, observations }: Incident, checkName: string, verdict: Verdict): void {
  const observation = observations[checkName];
  if (Array.isArray(verdict)) {
    const failureCount = Math.min((observation?.failureCount ?? 0) + 1, FAILURES_TO_OPEN);
    observations[checkName] = { findings: verdict, failureCount, successCount: 0 };
    return;
  }
  if (!observation || verdict === 'source_failed') return;
  // A single failure that the next run does not confirm is forgotten.
  if (state === 'pending' || observation.failureCount < FAILURES_TO_OPEN) {
    if (state === 'pending' || verdict === 'good') delete observations[checkName];
    return;
  }
  if (verdict === 'undetermined') return;
  observation.successCount = Math.min(observation.successCount + 1, SUCCESSES_TO_RESOLVE);
  observation.recoveredAtMs ??= Date.now();
}

/** Once every check passes, the incident keeps the last findings that it had. */
function refreshFindings(incident: Incident): void {
  const failing = Object.values(incident.observations).filter(({ successCount }) => successCount === 0);
  const findings = uniqBy(
    failing.flatMap((observation) => observation.findings),
    ({ kind }) => kind,
  );
  const [first, ...others] = sortBy(findings, [getSeverityRank]);
  if (first) Object.assign(incident, { findings: [first, ...others], resource: first.resource });
}

function hasWorsened({ reported, findings: [finding] }: Incident): boolean {
  if (!reported) return false;
  const hasGrown = finding.count >= Math.max(2 * reported.count, reported.count + MIN_WORSENING_COUNT);
  return hasGrown || getSeverityRank(finding) < getSeverityRank(reported);
}

function reportEvent(incident: Incident, type: IncidentEventType): IncidentEventType {
  const [{ severity, count }] = incident.findings;
  incident.reported = { severity, count };
  appendEvent(incident, type, formatKinds(incident));
  return type;
}

function formatKinds({ findings }: Incident): string {
  return findings.map(({ kind }) => kind).join(', ');
}
