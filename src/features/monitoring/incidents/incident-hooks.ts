import { Injectable } from '@nestjs/common';
import type { Database } from '../../../store/tables.js';
import type { Incident } from './incident.js';

/** `silence_ended`: the incident is still open when its resource's silence is over. */
export type IncidentEventType = 'opened' | 'worsened' | 'silence_ended' | 'resolved';

export interface IncidentEvent {
  type: IncidentEventType;
  incident: Incident;
  /** No alert is due for a silenced resource. */
  isSilenced: boolean;
}

/** Must query only `transaction`. If it throws, the change is rolled back and the next check makes it again. */
export type IncidentListener = (event: IncidentEvent, transaction: Database) => Promise<void>;

/** Calls listeners, such as an outbox, in the transaction that changes an incident. */
@Injectable()
export class IncidentHooks {
  private readonly listeners: IncidentListener[] = [];

  addListener(listener: IncidentListener): void {
    this.listeners.push(listener);
  }

  async notifyListeners(event: IncidentEvent, transaction: Database): Promise<void> {
    for (const listener of this.listeners) await listener(event, transaction);
  }
}
