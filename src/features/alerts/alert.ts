import type { JobView } from '../../jobs/job-views.js';
import type { EffectSummary } from '../../plan/write-output.js';
import type { NextCall } from '../../toolkit/index.js';
import type { Resource, Severity } from '../monitoring/finding.js';
import type { IncidentEventType } from '../monitoring/incidents/incident-hooks.js';

export interface IncidentData {
  incident_id: string;
  event: IncidentEventType;
  severity: Severity;
  kind: string;
  summary: string;
  count: number;
  resource: Resource;
  started_at: string;
  ended_at: string | null;
  next: NextCall | null;
}

export interface PlanData {
  plan_id: string;
  version: string;
  tool: string;
  by: string;
  effects: EffectSummary;
  is_revised: boolean;
  expires_at: string;
  url: string | null;
}

export interface JobData extends Pick<JobView, 'job_id' | 'status' | 'tool' | 'by' | 'total' | 'counts'> {
  reason_code: string | null;
  /** Of a sequence, such as `node_replace`; empty for other jobs. */
  paid_resources: string[];
  follow_up: string[];
}

export interface SummaryData {
  open_incident_count: number;
  /** The most severe of the open incidents. */
  open_incidents: Pick<IncidentData, 'severity' | 'kind' | 'resource'>[];
  waiting_plan_count: number;
  finished_job_count: number;
  /** Null if the monitor's latest cycle failed, or none has run. */
  last_check_at: string | null;
}

/** The body of a webhook, without its timestamp. It holds no secret and nothing about a customer but ids. */
export type Alert =
  | { type: 'incident.opened' | 'incident.resolved'; data: IncidentData }
  | { type: 'plan.waiting'; data: PlanData }
  | { type: 'job.finished'; data: JobData }
  | { type: 'summary.daily'; data: SummaryData }
  // For Telegram only: what came of a plan that a button confirmed.
  | { type: 'plan.confirmed'; data: { plan_id: string; status: string } };
