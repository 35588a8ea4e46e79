import { compact, countBy, upperFirst } from 'es-toolkit';
import { MAX_TELEGRAM_TEXT_LENGTH } from '../../../channels/telegram.client.js';
import { escapeLine } from '../../../redaction/visible-text.js';
import type { Resource } from '../../monitoring/finding.js';
import type { Alert, IncidentData, JobData, SummaryData } from '../alert.js';

const MAX_DETAILED_ALERTS = 3;
const MAX_NAME_LENGTH = 80;
/** Leaves room for the heading, and for the count of omitted alerts. */
const MAX_BODY_LENGTH = MAX_TELEGRAM_TEXT_LENGTH - 300;
const EVENT_SUFFIXES = { opened: '', worsened: ', worse', silence_ended: ', still open', resolved: '' };

/** One message for `alerts`: in full for a few, and otherwise their first lines. */
export function formatAlerts(alerts: Alert[]): string {
  const texts = alerts.map(formatAlertLines);
  const detailed = texts.map((lines) => lines.join('\n')).join('\n\n');
  if (alerts.length <= MAX_DETAILED_ALERTS && detailed.length <= MAX_BODY_LENGTH) return detailed;
  let length = 0;
  const headings = texts
    .map(([heading]) => heading)
    .filter((heading) => (length += heading.length + 1) <= MAX_BODY_LENGTH);
  const omittedCount = alerts.length - headings.length;
  return compact([
    `${alerts.length} alerts (${formatCounts(countBy(alerts, ({ type }) => type))})`,
    ...headings,
    omittedCount > 0 && `${omittedCount} more are not shown.`,
    'incident_list and job_status have the details.',
  ]).join('\n');
}

type Lines = [heading: string, ...details: string[]];

function formatAlertLines({ type, data }: Alert): Lines {
  switch (type) {
    case 'incident.opened':
    case 'incident.resolved':
      return formatIncident(data);
    case 'job.finished':
      return formatJob(data);
    case 'summary.daily':
      return formatSummary(data);
    case 'plan.waiting':
      return [`Plan ${data.plan_id} (${data.tool}) is waiting for approval.`];
    case 'plan.confirmed':
      return [
        data.status === 'refused'
          ? `Plan ${data.plan_id} was approved, but NOT applied. Its author can confirm it to see why.`
          : `Plan ${data.plan_id} was approved and confirmed, with status=${data.status}.`,
      ];
  }
}

function formatIncident(data: IncidentData): Lines {
  const { event, severity, kind, resource, summary, started_at, ended_at, next } = data;
  const label = event === 'resolved' ? 'Resolved' : upperFirst(severity) + EVENT_SUFFIXES[event];
  return [
    `${label}: ${formatResource(resource)}, ${kind}`,
    ...compact([
      !ended_at && escapeLine(summary),
      `Since ${formatTime(started_at)}${ended_at ? `, until ${formatTime(ended_at)}` : ''}`,
      next && `Next: ${next.tool} ${JSON.stringify(next.arguments)}`,
      `Incident ${data.incident_id}`,
    ]),
  ];
}

function formatJob(data: JobData): Lines {
  const { job_id, tool, by, status, total, counts, reason_code, paid_resources, follow_up } = data;
  // In the heading, which is all that a burst shows.
  const billed = paid_resources.length > 0 ? `. Billed: ${escapeLine(paid_resources.join('; '))}` : '';
  return [
    `Job ${status.replaceAll('_', ' ')}: ${tool}, by ${escapeLine(by)}${reason_code ? ` (${reason_code})` : ''}${billed}`,
    `Items: ${total} (${formatCounts(counts)})`,
    ...follow_up.map((text) => `To do: ${escapeLine(text)}`),
    `Job ${job_id}`,
  ];
}

function formatSummary(data: SummaryData): Lines {
  const { open_incident_count, open_incidents, last_check_at } = data;
  const state = last_check_at
    ? `open incidents: ${open_incident_count}, as of the check at ${formatTime(last_check_at)}`
    : 'the monitor is not running, so the present state is unknown';
  return [
    `Daily summary: ${state}`,
    ...open_incidents.map(
      ({ severity, resource, kind }) => `  ${upperFirst(severity)}: ${formatResource(resource)}, ${kind}`,
    ),
    `Plans waiting for approval: ${data.waiting_plan_count}`,
    `Jobs finished in 24 hours: ${data.finished_job_count}`,
  ];
}

function formatResource({ id, name }: Resource): string {
  return `${id.split(':')[0]} ${JSON.stringify(escapeLine(name.slice(0, MAX_NAME_LENGTH)))}`;
}

function formatCounts(counts: Record<string, number | undefined>): string {
  return Object.entries(counts)
    .map(([name, count]) => `${count} ${name}`)
    .join(', ');
}

export function formatTime(isoTime: string): string {
  return `${isoTime.slice(0, 16).replace('T', ' ')} UTC`;
}
