import { Injectable } from '@nestjs/common';
import { clamp } from 'es-toolkit';
import type { Updateable } from 'kysely';
import { OperatorChannels } from '../../../channels/operator-channels.js';
import { computeHash } from '../../../common/hash.js';
import { DAY_MS } from '../../../common/time.js';
import { Settings } from '../../../settings/settings.js';
import { Store } from '../../../store/store.js';
import type { Database, Tables } from '../../../store/tables.js';
import { getMonitoredInstallation } from '../../monitoring/incidents/incident.js';
import type { Alert } from '../alert.js';

type AlertRow = Tables['hq_alerts'];

export interface QueuedAlert extends Omit<AlertRow, 'document' | 'installation'> {
  alert: Alert;
}

export const WEBHOOK_DESTINATION = 'webhook';

/** An alert is retried for this long. It must exceed the period in which a source reports one event again. */
const RETENTION_MS = 7 * DAY_MS;
const MAX_LISTED_ROWS = 500;
const MIN_RETRY_DELAY_MS = 1000;
const MAX_RETRY_DELAY_MS = 300_000;

export function toChatDestination(chatId: number): string {
  return `telegram:${chatId}`;
}

/** The alerts of one installation, with a queue for each destination. */
@Injectable()
export class AlertOutbox {
  readonly destinations: string[];
  private readonly installation: string;
  private lastCreatedAt = 0;

  constructor(
    private readonly store: Store,
    settings: Settings,
    { chatIds, webhook }: OperatorChannels,
  ) {
    this.installation = getMonitoredInstallation(settings);
    this.destinations = [...chatIds.map(toChatDestination), ...(webhook ? [WEBHOOK_DESTINATION] : [])];
  }

  /** `eventKey` identifies an event, so every process derives the same id for it. */
  computeAlertId(eventKey: string): string {
    return `msg_${computeHash([this.installation, eventKey]).slice(0, 32)}`;
  }

  /** Does nothing for a destination that already has the alert with `id`. */
  async enqueueAlert(id: string, alert: Alert, transaction?: Database): Promise<void> {
    const destinations = this.destinations.filter(
      (destination) => destination !== WEBHOOK_DESTINATION || alert.type !== 'plan.confirmed',
    );
    if (destinations.length === 0) return;
    // Distinct times keep the order of alerts that are enqueued within one millisecond.
    this.lastCreatedAt = Math.max(Date.now(), this.lastCreatedAt + 1);
    const row = {
      id,
      installation: this.installation,
      state: 'pending' as const,
      created_at: this.lastCreatedAt,
      retry_at: 0,
      failure_count: 0,
      document: JSON.stringify(alert),
    };
    await (transaction ?? (await this.store.getDatabase()))
      .insertInto('hq_alerts')
      .values(destinations.map((destination) => ({ ...row, destination })))
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  /** Oldest first. */
  async listAlerts(destination: string, states: AlertRow['state'][]): Promise<QueuedAlert[]> {
    const database = await this.store.getDatabase();
    const rows = await database
      .selectFrom('hq_alerts')
      .selectAll()
      .where((row) => row.and({ installation: this.installation, destination }))
      .where('state', 'in', states)
      .orderBy('created_at')
      .limit(MAX_LISTED_ROWS)
      .execute();
    return rows.map(({ document, ...row }) => ({ ...row, alert: JSON.parse(document) as Alert }));
  }

  /** Pending alerts become due together, so that they keep their order. A rejected one delays no other. */
  async listDueAlerts(destination: string): Promise<QueuedAlert[]> {
    const isDue = ({ retry_at }: QueuedAlert): boolean => retry_at <= Date.now();
    const pending = await this.listAlerts(destination, ['pending']);
    return pending.some(isDue) ? pending : (await this.listAlerts(destination, ['rejected'])).filter(isDue);
  }

  async updateAlerts(alerts: QueuedAlert[], changes: Updateable<AlertRow>): Promise<void> {
    const [first] = alerts;
    if (!first) return;
    const database = await this.store.getDatabase();
    await database
      .updateTable('hq_alerts')
      .set(changes)
      .where('destination', '=', first.destination)
      .where(
        'id',
        'in',
        alerts.map(({ id }) => id),
      )
      .execute();
  }

  /** The delay doubles with each failure. */
  postponeAlerts(
    alerts: QueuedAlert[],
    state: 'pending' | 'rejected',
    error: string,
    minDelayMs = 0,
  ): Promise<void> {
    const failureCount = Math.max(...alerts.map(({ failure_count }) => failure_count));
    const delayMs = clamp(MIN_RETRY_DELAY_MS * 2 ** failureCount, minDelayMs, MAX_RETRY_DELAY_MS);
    const changes = { state, failure_count: failureCount + 1, last_error: error };
    return this.updateAlerts(alerts, { ...changes, retry_at: Date.now() + delayMs });
  }

  /** Runs `work` unless another process is sending to `destination`. */
  async tryRunWithLock(destination: string, work: () => Promise<void>): Promise<void> {
    await this.store.tryRunWithLock(`alerts:${this.installation} ${destination}`, work);
  }

  async purgeExpiredAlerts(): Promise<void> {
    const database = await this.store.getDatabase();
    await database
      .deleteFrom('hq_alerts')
      .where('created_at', '<', Date.now() - RETENTION_MS)
      .execute();
  }
}
