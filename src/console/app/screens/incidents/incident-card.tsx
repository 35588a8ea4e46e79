import type { VNode } from 'preact';
import type { IncidentView } from '../../../../features/monitoring/incidents/incident.schema.js';
import { callTool } from '../../api.js';
import { Button } from '../../components/controls.js';
import { Card, Fields, Timeline } from '../../components/data.js';
import { ActionError, Badge, ServerText } from '../../components/feedback.js';
import { formatNumber, formatPerson, formatTime } from '../../i18n/format.js';
import { messages } from '../../i18n/index.js';
import { useSession } from '../../session.js';
import { useAction } from '../../use-action.js';

const SILENCE_HOURS = [1, 24];
const SEVERITY_TONES = { critical: 'bad', warning: 'warn', notice: 'neutral' } as const;

export function IncidentCard({ incident }: { incident: IncidentView }): VNode {
  const labels = messages.incidents;
  const { incident_id, severity, acknowledged_by, silenced_until } = incident;
  const mayUpdate = useSession().rights.updateIncidents && incident.state === 'open';
  const request = useAction();
  const renderButton = (label: string, input: object): VNode => (
    <Button
      key={label}
      disabled={request.isRunning}
      onPress={() => request.run(() => callTool('incident_update', { incident_id, ...input }))}
    >
      {label}
    </Button>
  );
  const events = incident.timeline.map(({ at, event, detail }) => ({
    at,
    content: (
      <>
        {messages.incidentEvents[event]} {detail && <ServerText>{detail}</ServerText>}
      </>
    ),
  }));
  return (
    <Card>
      <div class="heading">
        <h2>
          <bdi>{incident.resource.name}</bdi>
        </h2>
        <span class="badges">
          {acknowledged_by && (
            <Badge tone="info">{labels.acknowledgedBy(formatPerson(acknowledged_by))}</Badge>
          )}
          {silenced_until && <Badge tone="neutral">{labels.silencedUntil(formatTime(silenced_until))}</Badge>}
          <Badge tone={SEVERITY_TONES[severity]}>{messages.severities[severity]}</Badge>
        </span>
      </div>
      <p lang="en">{incident.summary}</p>
      <Timeline events={events} />
      <details>
        <summary>{labels.evidence}</summary>
        {incident.evidence.map(({ kind, count, examples }, index) => (
          <div key={index} class="stack">
            <p class="caption">
              {kind} × {formatNumber(count)}
            </p>
            {examples.map((example, index) => (
              <Fields key={index} value={example} />
            ))}
          </div>
        ))}
      </details>
      <ActionError action={request} />
      {mayUpdate && (
        <div class="actions">
          {silenced_until
            ? renderButton(labels.endSilence, { action: 'silence', hours: 0 })
            : SILENCE_HOURS.map((hours) => renderButton(labels.silence(hours), { action: 'silence', hours }))}
          {!acknowledged_by && renderButton(labels.acknowledge, { action: 'acknowledge' })}
        </div>
      )}
    </Card>
  );
}
