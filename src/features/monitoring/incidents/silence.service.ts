import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { sumBy } from 'es-toolkit';
import { DAY_MS } from '../../../common/time.js';
import { Settings } from '../../../settings/settings.js';
import { toIndexKey } from '../../../store/columns.js';
import { Store } from '../../../store/store.js';
import type { Database } from '../../../store/tables.js';
import type { Resource } from '../finding.js';
import { getMonitoredInstallation, type Incident } from './incident.js';

/** How long ended silences are kept, and so the period over which `sumSilencedMs` counts. */
export const SILENCE_WINDOW_DAYS = 14;

export interface SilenceKey {
  resource: Pick<Resource, 'id'>;
  /** The feature that sets the silence, such as `node_maintenance`. It replaces and ends only its own. */
  origin: string;
}

/** A silence suppresses a resource's alerts. Its incidents still open, resolve and are listed. */
@Injectable()
export class SilenceService {
  private readonly installation: string;

  constructor(
    private readonly store: Store,
    settings: Settings,
  ) {
    this.installation = getMonitoredInstallation(settings);
  }

  /** Replaces the origin's current silence of the resource. The caller bounds `untilMs`. */
  silenceResource(key: SilenceKey, untilMs: number): Promise<void> {
    return this.store.runTransaction(async (transaction) => {
      const nowMs = Date.now();
      await this.endSilence(key, transaction);
      await transaction
        .insertInto('hq_silences')
        .values({ id: randomUUID(), ...this.toKeyColumns(key), starts_at: nowMs, ends_at: untilMs })
        .execute();
      await transaction
        .deleteFrom('hq_silences')
        .where('ends_at', '<', nowMs - SILENCE_WINDOW_DAYS * DAY_MS)
        .execute();
    });
  }

  async endSilence(key: SilenceKey, transaction?: Database): Promise<void> {
    const nowMs = Date.now();
    await (transaction ?? (await this.store.getDatabase()))
      .updateTable('hq_silences')
      .set({ ends_at: nowMs })
      .where((row) => row.and(this.toKeyColumns(key)))
      .where('ends_at', '>', nowMs)
      .execute();
  }

  /** Returns a function from an incident to the end of its current silence, in epoch ms. */
  async readSilences(): Promise<(incident: Incident) => number | undefined> {
    const database = await this.store.getDatabase();
    const rows = await database
      .selectFrom('hq_silences')
      .select(['resource', 'ends_at'])
      .where('installation', '=', this.installation)
      .where('ends_at', '>', Date.now())
      .orderBy('ends_at', 'desc')
      .execute();
    const getEnd = ({ id }: Resource): number =>
      rows.find(({ resource }) => resource === toIndexKey(id))?.ends_at ?? 0;
    return ({ resource, findings: [{ causes = [] }] }) =>
      Math.max(getEnd(resource), causes.length > 0 ? Math.min(...causes.map(getEnd)) : 0) || undefined;
  }

  /** For how long the origin has silenced the resource within the window, up to now. */
  async sumSilencedMs(key: SilenceKey): Promise<number> {
    const nowMs = Date.now();
    const windowStartMs = nowMs - SILENCE_WINDOW_DAYS * DAY_MS;
    const database = await this.store.getDatabase();
    const rows = await database
      .selectFrom('hq_silences')
      .select(['starts_at', 'ends_at'])
      .where((row) => row.and(this.toKeyColumns(key)))
      .execute();
    return sumBy(rows, (row) =>
      Math.max(0, Math.min(row.ends_at, nowMs) - Math.max(row.starts_at, windowStartMs)),
    );
  }

  private toKeyColumns({
    resource,
    origin,
  }: SilenceKey): Record<'installation' | 'resource' | 'origin', string> {
    return { installation: this.installation, resource: toIndexKey(resource.id), origin };
  }
}
