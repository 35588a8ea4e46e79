import { Injectable } from '@nestjs/common';
import { isUndefined, omitBy } from 'es-toolkit';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { defineTable } from './shm-table.js';
import { jsonObject, numeric, text, withJsonParsing } from './shm-values.js';
import { ShmClient } from './shm.client.js';

export const CREATE_PROMOS = defineRoute('PUT /admin/promo', z.unknown(), 'writes');
export const UPDATE_PROMO = defineRoute('POST /admin/promo', z.unknown(), 'writes');

/** With `settings` and `expire` as they are stored. */
const STORED_PROMOS = defineTable(
  'GET /admin/promo',
  () =>
    z.object({
      id: text,
      user_id: numeric,
      template_id: text,
      expire: z.string().nullable(),
      settings: withJsonParsing(jsonObject.nullable()),
    }),
  (row) => `${row.user_id}:${row.id}`,
);

const RANDOM_CODE_LENGTH = 12;

export interface PromoTerms {
  isEnabled: boolean;
  /** The remaining uses of a reusable code. Null is unlimited, or a single-use code. */
  uses: number | null;
  /** ISO 8601, in SHM's time zone. */
  expire: string | null;
}

export interface NewPromos extends Omit<PromoTerms, 'isEnabled'> {
  template_id: string;
  count: number;
  /** By default SHM generates each. */
  code?: string;
  /** `settings.amount`, which a template may read. */
  amount?: number;
  /** The client whose personal code it is. Otherwise the administrator owns it. */
  ownerId?: number;
}

@Injectable()
export class PromoEditRepository {
  constructor(private readonly shm: ShmClient) {}

  async createCodes(promos: NewPromos, marker: string): Promise<void> {
    const { template_id, count, code, amount, ownerId, uses, expire } = promos;
    const settings = {
      // SHM 3 drops the `code` parameter. On every version, a negative `length` adds nothing to the prefix.
      prefix: code ?? '',
      length: code === undefined ? RANDOM_CODE_LENGTH : -1,
      count,
      reusable: Number(uses !== null),
      quantity: uses ?? 1,
      status: 1,
      amount,
      hq_plan: marker,
      hq_personal: ownerId === undefined ? undefined : 1,
    };
    await this.shm.call(CREATE_PROMOS, {
      body: { user_id: ownerId, template_id, expire: toStoredTime(expire) ?? undefined, settings },
    });
  }

  /** SHM clears each column that the request omits and replaces `settings` whole, so the row is read first. */
  async updateCode(
    id: string,
    ownerId: number,
    { isEnabled, uses, expire }: Partial<PromoTerms>,
  ): Promise<void> {
    const [row] = await this.shm.listAllRows(STORED_PROMOS, { where: { id, user_id: ownerId }, fresh: true });
    if (!row) return;
    const status = isEnabled === undefined ? undefined : Number(isEnabled);
    // An unlimited code has no `quantity` key: SHM would read null as no uses left.
    const quantity = uses === undefined ? row.settings?.quantity : (uses ?? undefined);
    const settings = { ...row.settings, ...omitBy({ status }, isUndefined), quantity };
    await this.shm.call(UPDATE_PROMO, {
      body: { ...row, settings, expire: expire === undefined ? row.expire : toStoredTime(expire) },
    });
  }
}

function toStoredTime(iso: string | null): string | null {
  return iso?.slice(0, 'YYYY-MM-DDThh:mm:ss'.length).replace('T', ' ') ?? null;
}
