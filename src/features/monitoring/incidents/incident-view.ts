import { pick } from 'es-toolkit';
import type { NextCall } from '../../../toolkit/index.js';
import { getOutage, type Incident } from './incident.js';
import type { IncidentView } from './incident.schema.js';

/** `next` is the first call whose tool passes `isToolAllowed`. */
export function toIncidentView(
  incident: Incident,
  silencedUntilMs: number | undefined,
  isToolAllowed: (tool: string) => boolean,
): IncidentView {
  const { id, resource, findings, startedAtMs, endedAtMs, acknowledgedBy, timeline } = incident;
  const isOpen = endedAtMs === null;
  return {
    incident_id: id,
    state: isOpen ? 'open' : 'resolved',
    ...pick(findings[0], ['severity', 'kind', 'summary']),
    resource,
    started_at: formatTime(startedAtMs),
    ended_at: isOpen ? null : formatTime(endedAtMs),
    acknowledged_by: acknowledgedBy ?? null,
    silenced_until: silencedUntilMs === undefined ? null : formatTime(silencedUntilMs),
    evidence: findings.map((finding) => pick(finding, ['kind', 'count', 'examples'])),
    outage: getOutage(incident),
    timeline: timeline.map(({ atMs, type, detail }) => ({ at: formatTime(atMs), event: type, detail })),
    next: listNextCalls(incident).find(({ tool }) => isToolAllowed(tool)) ?? null,
  };
}

function listNextCalls(incident: Incident): NextCall[] {
  if (incident.state !== 'resolved') return incident.findings.flatMap(({ calls }) => calls);
  const outage = getOutage(incident);
  const why = 'Compensate the customers who used the node, if the outage warrants it';
  return outage ? [{ tool: 'outage_compensate', arguments: { ...outage }, why }] : [];
}

function formatTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
