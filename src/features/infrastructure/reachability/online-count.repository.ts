import { Injectable } from '@nestjs/common';
import { chunk, range, sumBy, uniq } from 'es-toolkit';
import { HOUR_MS } from '../../../common/time.js';
import { Settings } from '../../../settings/settings.js';
import { INSERT_BATCH_SIZE, toInstallationKey } from '../../../store/columns.js';
import { Store } from '../../../store/store.js';
import type { Tables } from '../../../store/tables.js';

const RETENTION_DAYS = 14;
const RECENT_HOUR_COUNT = 3;

/**
 * An `anomalous` sample is no baseline, since a long outage must not become the norm. A `suspect` one is low only for
 * the node's traffic, which is normal for the exit of a relay, so it counts on later days.
 */
export type SampleClass = Tables['hq_online_counts']['sample_class'];

export interface OnlineSample {
  nodeUuid: string;
  usersOnline: number;
  sampleClass: SampleClass;
}

/** Hourly means of a node's online count, newest first. */
export interface OnlineHistory {
  sameHour: number[];
  recentHours: number[];
  /** The highest mean of any hour without a fault. */
  peak: number;
}

@Injectable()
export class OnlineCountRepository {
  private readonly installation: string;

  constructor(
    private readonly store: Store,
    settings: Settings,
  ) {
    this.installation = toInstallationKey('remna', settings.getInstallationId('remna'));
  }

  addSamples(samples: OnlineSample[], sampledAtMs = Date.now()): Promise<void> {
    const hour = Math.floor(sampledAtMs / HOUR_MS);
    const rows = samples.map(({ nodeUuid, usersOnline, sampleClass }) => ({
      installation: this.installation,
      hour,
      node_uuid: nodeUuid,
      sample_class: sampleClass,
      online_sum: usersOnline,
      sample_count: 1,
    }));
    return this.store.runFencedTransaction(async (transaction) => {
      for (const batch of chunk(rows, INSERT_BATCH_SIZE))
        await transaction
          .insertInto('hq_online_counts')
          .values(batch)
          .onConflict((conflict) =>
            conflict.columns(['installation', 'hour', 'node_uuid', 'sample_class']).doUpdateSet((row) => ({
              online_sum: row('hq_online_counts.online_sum', '+', row.ref('excluded.online_sum')),
              sample_count: row('hq_online_counts.sample_count', '+', 1),
            })),
          )
          .execute();
      await transaction
        .deleteFrom('hq_online_counts')
        .where('installation', '=', this.installation)
        .where('hour', '<', hour - 24 * RETENTION_DAYS)
        .execute();
    });
  }

  /** By node uuid: the mean of every sample in each of the last `hourCount` hours, oldest first. */
  async readHourlyMeans(hourCount: number): Promise<Map<string, (number | null)[]>> {
    const firstHour = getCurrentHour() - hourCount + 1;
    const database = await this.store.getDatabase();
    const rows = await database
      .selectFrom('hq_online_counts')
      .selectAll()
      .where('installation', '=', this.installation)
      .where('hour', '>=', firstHour)
      .execute();
    const listMeans = (nodeRows: typeof rows): (number | null)[] =>
      range(firstHour, firstHour + hourCount).map((hour) => {
        const samples = nodeRows.filter((row) => row.hour === hour);
        const sampleCount = sumBy(samples, (row) => row.sample_count);
        return sampleCount > 0 ? sumBy(samples, (row) => row.online_sum) / sampleCount : null;
      });
    const rowsByNode = Map.groupBy(rows, (row) => row.node_uuid);
    return new Map(rowsByNode.entries().map(([uuid, nodeRows]) => [uuid, listMeans(nodeRows)]));
  }

  /** By node uuid. */
  async readHistories(): Promise<Map<string, OnlineHistory>> {
    const currentHour = getCurrentHour();
    const sameHours = range(1, RETENTION_DAYS + 1).map((days) => currentHour - 24 * days);
    const recentHours = range(RECENT_HOUR_COUNT).map((hours) => currentHour - hours);
    const database = await this.store.getDatabase();
    const rows = await database
      .selectFrom('hq_online_counts')
      .selectAll()
      .where('installation', '=', this.installation)
      .where('hour', 'in', [...sameHours, ...recentHours])
      .where((row) =>
        row.or([
          row('hour', 'in', sameHours).and('sample_class', '=', 'suspect'),
          row('sample_class', '=', 'normal'),
        ]),
      )
      .orderBy('hour', 'desc')
      .execute();
    const rowsByNode = Map.groupBy(rows, (row) => row.node_uuid);
    const peaks = await this.readPeaks();
    return new Map(
      uniq([...rowsByNode.keys(), ...peaks.keys()]).map((uuid) => {
        const listMeans = (hours: number[]): number[] =>
          (rowsByNode.get(uuid) ?? [])
            .filter(({ hour }) => hours.includes(hour))
            .map((row) => row.online_sum / row.sample_count);
        const peak = peaks.get(uuid) ?? 0;
        return [uuid, { sameHour: listMeans(sameHours), recentHours: listMeans(recentHours), peak }];
      }),
    );
  }

  private async readPeaks(): Promise<Map<string, number>> {
    const database = await this.store.getDatabase();
    const rows = await database
      .selectFrom('hq_online_counts')
      .select((row) => ['node_uuid', row.fn.max(row('online_sum', '/', row.ref('sample_count'))).as('peak')])
      .where('installation', '=', this.installation)
      .where('sample_class', '=', 'normal')
      .groupBy('node_uuid')
      .execute();
    return new Map(rows.map(({ node_uuid, peak }) => [node_uuid, Number(peak)]));
  }
}

function getCurrentHour(): number {
  return Math.floor(Date.now() / HOUR_MS);
}
