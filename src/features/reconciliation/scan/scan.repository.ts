import { Injectable } from '@nestjs/common';
import { computeHash } from '../../../common/hash.js';
import { DAY_MS, HOUR_MS } from '../../../common/time.js';
import { Settings } from '../../../settings/settings.js';
import { toIndexKey } from '../../../store/columns.js';
import { PurgeSchedule } from '../../../store/purge-schedule.js';
import { Store } from '../../../store/store.js';
import { ToolError } from '../../../toolkit/index.js';
import type { Scan } from './scan.js';

const LIFETIME_MS = DAY_MS;
/** Older rows are too stale to resume from. */
const UNFINISHED_LIFETIME_MS = HOUR_MS;
const LATEST = 'latest';

@Injectable()
export class ScanRepository {
  /** Installations can share a state directory, and must not see each other's scans. */
  private readonly installation: string;
  private readonly purgeSchedule = new PurgeSchedule();

  constructor(
    private readonly store: Store,
    { values }: Settings,
  ) {
    this.installation = computeHash(`${values.SHM_BASE_URL} ${values.REMNA_BASE_URL}`).slice(0, 12);
  }

  async saveScan(scan: Scan): Promise<void> {
    await this.saveDocument(scan.id, scan, scan.unfinished ? UNFINISHED_LIFETIME_MS : LIFETIME_MS);
    if (!scan.unfinished) await this.saveScanAlias(LATEST, scan.id);
  }

  /** The id of the scan that finished last. */
  findLatestScanId(): Promise<string | undefined> {
    return this.resolveScanAlias(LATEST);
  }

  async findLatestScan(): Promise<Scan | undefined> {
    const id = await this.findLatestScanId();
    return id === undefined ? undefined : this.findDocument<Scan>(id);
  }

  saveScanAlias(alias: string, scanId: string): Promise<void> {
    return this.saveDocument(`bookmark-${alias}`, { scanId }, LIFETIME_MS);
  }

  async resolveScanAlias(alias: string): Promise<string | undefined> {
    return (await this.findDocument<{ scanId: string }>(`bookmark-${alias}`))?.scanId;
  }

  async getScan(id: string): Promise<Scan> {
    const scan = await this.findDocument<Scan>(id);
    if (scan) return scan;
    throw new ToolError(
      'invalid_input',
      `scan_id=${id} was not found; a finished scan is kept for a day, an unfinished one for an hour`,
    );
  }

  private async saveDocument(id: string, value: object, lifetimeMs: number): Promise<void> {
    const database = await this.store.getDatabase();
    await this.purgeSchedule.runIfDue(() =>
      database.deleteFrom('hq_scans').where('expires_at', '<', Date.now()).execute(),
    );
    await database
      .insertInto('hq_scans')
      .values({
        id: this.toStoreKey(id),
        expires_at: Date.now() + lifetimeMs,
        document: JSON.stringify(value),
      })
      .onConflict((conflict) =>
        conflict.column('id').doUpdateSet((builder) => ({
          expires_at: builder.ref('excluded.expires_at'),
          document: builder.ref('excluded.document'),
        })),
      )
      .execute();
  }

  private async findDocument<T>(id: string): Promise<T | undefined> {
    const row = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_scans')
      .select('document')
      .where('id', '=', this.toStoreKey(id))
      .where('expires_at', '>', Date.now())
      .executeTakeFirst();
    return row && (JSON.parse(row.document) as T);
  }

  private toStoreKey(id: string): string {
    return toIndexKey(`${this.installation}-${id}`);
  }
}
