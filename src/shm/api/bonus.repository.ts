import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import type { Page, PageRequest } from '../../upstream/page.js';
import { defineRoute } from '../../upstream/route.js';
import { LedgerRepository, type NewEntry, planMarker, staffComment } from './ledger.repository.js';
import { ShmResource } from './shm-resource.js';
import type { RowOf } from './shm-table.js';
import { numeric, withJsonParsing, withNullFallback } from './shm-values.js';
import { ShmClient } from './shm.client.js';

const BONUS = new ShmResource('GET /admin/user/bonus', 'id', (time) => ({
  id: numeric,
  user_id: numeric,
  date: time,
  bonus: numeric,
  comment: z.unknown().optional(),
}));

// Other keys of the comment can identify the referred client whose payment earned the bonus.
const withdrawalReference = withNullFallback(
  withJsonParsing(z.object({ withdraw_id: withNullFallback(numeric) })),
);

const BONUSES = BONUS.selectColumns(['user_id', 'date', 'bonus', 'comment'], (row) =>
  row.transform(({ comment, ...columns }) => ({
    ...columns,
    withdraw_id: withdrawalReference.parse(comment)?.withdraw_id ?? null,
    comment: staffComment.parse(comment),
  })),
);

const BONUS_ENTRIES = BONUS.selectColumns(['date', 'bonus'], (row) =>
  row
    .extend({ comment: planMarker })
    .transform(({ id, date, bonus, comment }) => ({ id, date, amount: bonus, marker: comment })),
);

export const CREATE_BONUS = defineRoute('PUT /admin/user/bonus', z.unknown(), 'moves-money');

export type Bonus = RowOf<typeof BONUSES>;

@Injectable()
export class BonusRepository extends LedgerRepository {
  constructor(shm: ShmClient) {
    super(shm, BONUS_ENTRIES);
  }

  /** Newest first. */
  listByClientId(userId: number, pageRequest: PageRequest): Promise<Page<Bonus>> {
    return this.shm.listRows(BONUSES, { where: { user_id: userId }, ...pageRequest });
  }

  async createEntry(entry: NewEntry, amount: number): Promise<void> {
    await this.shm.call(CREATE_BONUS, { body: { ...entry, bonus: amount } });
  }
}
