import { orderBy } from 'es-toolkit';
import { StoreError } from '../../../store/store-errors.js';
import type { ReadContext } from '../../../toolkit/index.js';
import type { Page } from '../../../upstream/page.js';
import { EVENT_TYPES, type TimelineEvent } from './client-timeline.schema.js';

/** The newest rows that are read from each source. */
export const MAX_SOURCE_ROWS = 500;

/** In UTC and to the second, since the sources differ in zone and precision. */
export function formatEventTime(time: string | number): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** The events of one timeline, and the sources that were not read whole. */
export class EventCollector {
  private readonly events: TimelineEvent[] = [];
  private readonly incompleteSources = new Set<string>();

  constructor(readonly context: ReadContext) {}

  /** Undefined if a backend or the store failed. */
  async readSource<T>(source: string, read: Promise<T>): Promise<T | undefined> {
    try {
      const { ok, value } = await this.context.readSource(source, read);
      if (!ok) this.markIncomplete(source);
      return value;
    } catch (error) {
      if (!(error instanceof StoreError)) throw error;
      this.markIncomplete(source);
      this.context.addWarning(
        'source_unreadable',
        `${error.message}, so ${source} are missing.`,
        error.remedy,
      );
      return undefined;
    }
  }

  async readRows<Row>(source: string, read: Promise<Page<Row>>): Promise<Row[]> {
    const page = await this.readSource(source, read);
    if (page && page.total > page.rows.length) this.markTruncated(source);
    return page?.rows ?? [];
  }

  addEvents(events: TimelineEvent[]): void {
    this.events.push(...events.map((event) => ({ ...event, at: formatEventTime(event.at) })));
  }

  markIncomplete(...sources: string[]): void {
    for (const source of sources) this.incompleteSources.add(source);
  }

  markTruncated(source: string): void {
    this.markIncomplete(source);
    this.context.addWarning('truncated', `Only the newest ${MAX_SOURCE_ROWS} rows of ${source} were read.`);
  }

  /** Newest first. Ties are ordered by content, so that pages do not depend on which source responded first. */
  listEvents(): TimelineEvent[] {
    return orderBy(
      this.events,
      ['at', ({ type }) => EVENT_TYPES.indexOf(type), (event) => JSON.stringify(event)],
      ['desc'],
    );
  }

  listIncompleteSources(): string[] {
    return [...this.incompleteSources].sort();
  }
}
