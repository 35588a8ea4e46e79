import * as z from 'zod';
import { NEXT_CALLS } from '../../../toolkit/index.js';
import { EXAMPLE, RESOURCE, SEVERITIES } from '../finding.js';
import { TIMELINE_EVENT_TYPES } from './incident.js';

export const INCIDENT_VIEW = z.lazy(() =>
  z.object({
    incident_id: z.string(),
    state: z.enum(['open', 'resolved']),
    severity: z.enum(SEVERITIES),
    kind: z.string(),
    resource: RESOURCE,
    summary: z.string(),
    started_at: z.string(),
    ended_at: z.string().nullable(),
    acknowledged_by: z.string().nullable(),
    silenced_until: z.string().nullable(),
    evidence: z.array(z.object({ kind: z.string(), count: z.number(), examples: z.array(EXAMPLE) })),
    outage: z
      .object({ node: z.string(), from: z.string(), to: z.string(), days: z.number() })
      .nullable()
      .describe('The arguments of outage_compensate'),
    timeline: z.array(
      z.object({ at: z.string(), event: z.enum(TIMELINE_EVENT_TYPES), detail: z.string().optional() }),
    ),
    next: NEXT_CALLS.unwrap().element.nullable(),
  }),
);

export type IncidentView = z.infer<typeof INCIDENT_VIEW>;
