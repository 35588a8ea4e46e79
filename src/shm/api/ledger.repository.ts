import * as z from 'zod';
import type { ShmTable } from './shm-table.js';
import { withJsonParsing, withNullFallback } from './shm-values.js';
import { ShmClient } from './shm.client.js';

/** A payment or bonus row, as far as a write needs it. */
export interface EntryRow {
  id: number;
  date: string;
  amount: number;
  /** Set on the rows that hq-mcp wrote. */
  marker: string | null;
}

export interface NewEntry {
  user_id: number;
  /** Must be an object: with a string comment, SHM credits a bonus, writes no row and returns HTTP 500. */
  comment: { msg: string; hq_plan: string; hq_refund: string | undefined };
}

/** The text that staff entered. A comment with any other key is a pay system's callback or SHM's own, and yields null. */
export const staffComment = withNullFallback(
  withJsonParsing(
    z
      .strictObject({
        msg: z.string(),
        comment: z.string(),
        hq_plan: z.unknown(),
        hq_refund: z.unknown(),
        hq_transaction: z.unknown(),
      })
      .partial()
      .transform(({ msg, comment }) => msg || comment || null),
  ),
);

export const planMarker = withNullFallback(
  withJsonParsing(z.object({ hq_plan: z.string() }).transform(({ hq_plan }) => hq_plan)),
);

/** The queries that payments and bonuses share. */
export abstract class LedgerRepository {
  constructor(
    protected readonly shm: ShmClient,
    private readonly entries: ShmTable<EntryRow>,
  ) {}

  abstract createEntry(entry: NewEntry, amount: number): Promise<void>;

  /** Newest first. */
  async listRecentEntries(userId: number, limit: number): Promise<EntryRow[]> {
    return (await this.shm.listRows(this.entries, { where: { user_id: userId }, limit })).rows;
  }

  listMarkedEntries(userId: number, field: 'hq_plan' | 'hq_refund', marker: string): Promise<EntryRow[]> {
    return this.shm.listAllRows(this.entries, { where: { user_id: userId, [`comment.${field}`]: marker } });
  }
}
