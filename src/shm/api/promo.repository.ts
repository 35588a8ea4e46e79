import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { type Page, type PageRequest, splitIntoUrlBatches } from '../../upstream/page.js';
import { type Condition, IS_NULL } from './shm-filter.js';
import { defineTable, type RowOf } from './shm-table.js';
import { numeric, optionalFlag, text, withJsonParsing, withNullFallback } from './shm-values.js';
import { ShmClient } from './shm.client.js';

/**
 * A single-use code is one row, marked when it is used. A reusable one is a row that is never marked, and a
 * row for each redemption, whose `user_id` is the redeemer and not the owner.
 */
const PROMOS = defineTable(
  'GET /admin/promo',
  (time) =>
    z.object({
      id: text,
      user_id: numeric,
      template_id: text,
      created: time,
      expire: time.nullable(),
      used: time.nullable(),
      used_by: numeric.nullable(),
      settings: withJsonParsing(
        z
          .object({
            reusable: optionalFlag,
            status: optionalFlag,
            quantity: withNullFallback(numeric),
            amount: withNullFallback(numeric),
            hq_personal: optionalFlag,
          })
          .nullable(),
      ),
    }),
  (row) => `${row.user_id}:${row.id}`,
);

export type PromoRow = RowOf<typeof PROMOS>;

const PADDED: Condition = {
  wire: { '-regexp': '^\\s|\\s$' },
  matches: (value) => /^[\s\x85]|[\s\x85]$/.test(String(value)),
};

export function isCodeDefinition({ used, settings }: PromoRow): boolean {
  return used === null || !settings?.reusable;
}

/** Codes are looked up by a filter, since SHM 3 refuses the `id` parameter. */
@Injectable()
export class PromoRepository {
  constructor(private readonly shm: ShmClient) {}

  listRows(
    { code, userId }: { code?: string; userId?: number },
    pageRequest: PageRequest,
  ): Promise<Page<PromoRow>> {
    const anyOf = userId === undefined ? undefined : [{ user_id: userId }, { used_by: userId }];
    return this.shm.listRows(PROMOS, { where: { id: code }, anyOf, ...pageRequest });
  }

  listOwned(userId: number): Promise<PromoRow[]> {
    return this.shm
      .listAllRows(PROMOS, { where: { user_id: userId } })
      .then((rows) => rows.filter(isCodeDefinition));
  }

  /** The codes that carry a plan's `marker`. */
  async listCreated(marker: string, ownerId: number | undefined): Promise<PromoRow[]> {
    const where = { user_id: ownerId, 'settings.hq_plan': marker };
    return (await this.shm.listAllRows(PROMOS, { where })).filter(isCodeDefinition);
  }

  async listUnusedRows(codes: Iterable<string>): Promise<PromoRow[]> {
    const batches = splitIntoUrlBatches(codes).map((id) =>
      this.shm.listAllRows(PROMOS, { where: { id, used: IS_NULL } }),
    );
    return (await Promise.all(batches)).flat();
  }

  /** The row against which SHM validates a redemption. */
  async findOldestRow(code: string): Promise<PromoRow | undefined> {
    const sort = { field: 'created', direction: 'asc' } as const;
    return (await this.shm.listRows(PROMOS, { where: { id: code }, sort, limit: 1 })).rows[0];
  }

  /** Rows whose code begins or ends with white space. */
  listPadded(): Promise<PromoRow[]> {
    return this.shm.listAllRows(PROMOS, { where: { id: PADDED } });
  }
}
