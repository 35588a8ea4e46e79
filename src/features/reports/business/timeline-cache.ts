import { sql } from 'kysely';
import type { ReadModelDatabase } from '../../../read-model/index.js';
import { buildTimeline, type Timeline } from './timeline.js';

const TIMELINE_TABLES = ['services', 'withdrawals', 'tariffs'];

/** Keeps the timeline of the tables' latest version. It does not depend on a report's period. */
export class TimelineCache {
  private entry: { version: string; timeline: Promise<Timeline> } | undefined;

  /** `database` is a snapshot that includes `TIMELINE_TABLES`. */
  async getTimeline(database: ReadModelDatabase): Promise<Timeline> {
    const version = await readVersion(database);
    if (this.entry?.version !== version) this.entry = { version, timeline: buildTimeline(database) };
    const { entry } = this;
    try {
      return await entry.timeline;
    } catch (error) {
      if (this.entry === entry) this.entry = undefined;
      throw error;
    }
  }
}

/** Changes whenever a refresh of one of the tables, or the read-back of a write, has finished. */
async function readVersion(database: ReadModelDatabase): Promise<string> {
  const { rows } = await sql<{ document: string }>`
    SELECT document FROM hq_read_states WHERE name IN (${sql.join(TIMELINE_TABLES)}) ORDER BY name`.execute(
    database,
  );
  return JSON.stringify(rows.map(({ document }) => (JSON.parse(document) as { loaded: unknown }).loaded));
}
