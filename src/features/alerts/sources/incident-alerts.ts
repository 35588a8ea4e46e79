import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { Redactor } from '../../../redaction/redactor.js';
import type { Database } from '../../../store/tables.js';
import { type IncidentEvent, IncidentHooks } from '../../monitoring/incidents/incident-hooks.js';
import { toIncidentView } from '../../monitoring/incidents/incident-view.js';
import type { IncidentData } from '../alert.js';
import { AlertOutbox } from '../outbox/alert-outbox.js';

/** Enqueues an incident's alert in the transaction that changes the incident. */
@Injectable()
export class IncidentAlerts implements OnModuleInit {
  constructor(
    private readonly hooks: IncidentHooks,
    private readonly outbox: AlertOutbox,
    private readonly redactor: Redactor,
  ) {}

  onModuleInit(): void {
    this.hooks.addListener((event, transaction) => this.enqueueEvent(event, transaction));
  }

  /** The evidence is left out, since it can quote upstream text about a customer. */
  private async enqueueEvent(
    { type, incident, isSilenced }: IncidentEvent,
    transaction: Database,
  ): Promise<void> {
    if (isSilenced) return;
    const view = toIncidentView(incident, undefined, () => true);
    const data = this.redactor.redactValue({
      ...pick(view, [
        'incident_id',
        'severity',
        'kind',
        'summary',
        'resource',
        'started_at',
        'ended_at',
        'next',
      ]),
      event: type,
      count: incident.findings[0].count,
    } satisfies IncidentData) as IncidentData;
    await this.outbox.enqueueAlert(
      this.outbox.computeAlertId(randomUUID()),
      { type: type === 'resolved' ? 'incident.resolved' : 'incident.opened', data },
      transaction,
    );
  }
}
