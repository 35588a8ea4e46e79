import { Injectable } from '@nestjs/common';
import { Journal } from '../../../audit/journal.js';
import { HOUR_MS } from '../../../common/time.js';
import { Store } from '../../../store/store.js';
import type { Caller } from '../../../toolkit/caller.js';
import { ToolError } from '../../../toolkit/index.js';
import { IncidentReader } from './incident-reader.js';
import { appendEvent, type Incident } from './incident.js';
import { IncidentRepository } from './incident.repository.js';
import { SILENCE_WINDOW_DAYS, type SilenceKey, SilenceService } from './silence.service.js';

export const MAX_SILENCE_HOURS = 24;
/** For one resource within the window, whoever asks, so that repeated calls cannot silence it for ever. */
const MAX_TOTAL_SILENCE_HOURS = 72;
const TOOL_NAME = 'incident_update';

export type IncidentUpdate = { action: 'acknowledge' } | { action: 'silence'; hours: number };

/** Changes only this server's own records, so it needs no plan. Each change is journalled before it is made. */
@Injectable()
export class IncidentUpdater {
  constructor(
    private readonly store: Store,
    private readonly incidents: IncidentRepository,
    private readonly reader: IncidentReader,
    private readonly silences: SilenceService,
    private readonly journal: Journal,
  ) {}

  updateIncident(id: string, update: IncidentUpdate, caller: Caller): Promise<Incident> {
    return this.incidents.runWithLock(async () => {
      const incident = await this.reader.requireIncident(id);
      const silenceKey = { resource: incident.resource, origin: TOOL_NAME };
      if (update.action === 'silence') await this.assertWithinLimit(silenceKey, update.hours);
      else assertAcknowledgeable(incident);
      await this.journal.appendEvent(caller, {
        outcome: 'applied',
        tool: TOOL_NAME,
        target: { system: 'monitor', id },
        input: { incident_id: id, ...update },
      });
      if (update.action === 'silence') {
        await this.silences.silenceResource(silenceKey, Date.now() + Math.round(update.hours * HOUR_MS));
        appendEvent(incident, 'silenced', `${update.hours} hours, by ${caller.name}`);
      } else {
        incident.acknowledgedBy = caller.name;
        appendEvent(incident, 'acknowledged', `by ${caller.name}`);
      }
      await this.store.runFencedTransaction((transaction) =>
        this.incidents.saveIncident(incident, transaction),
      );
      return incident;
    });
  }

  private async assertWithinLimit(key: SilenceKey, hours: number): Promise<void> {
    const usedHours = (await this.silences.sumSilencedMs(key)) / HOUR_MS;
    if (hours === 0 || usedHours + hours <= MAX_TOTAL_SILENCE_HOURS) return;
    throw new ToolError(
      'cap_exceeded',
      `hours=${hours} exceeds the limit: ${key.resource.id} has been silenced for ${usedHours.toFixed(1)} of at most ${MAX_TOTAL_SILENCE_HOURS} hours in ${SILENCE_WINDOW_DAYS} days`,
    );
  }
}

function assertAcknowledgeable({ id, state, acknowledgedBy }: Incident): void {
  if (state === 'resolved' || acknowledgedBy)
    throw new ToolError(
      'no_change',
      `No change: incident_id=${id} is already ${acknowledgedBy ? 'acknowledged' : 'resolved'}`,
    );
}
