import { Injectable } from '@nestjs/common';
import { difference, union } from 'es-toolkit';
import * as z from 'zod';
import { Journal } from '../../../audit/journal.js';
import { type BanScope, banScopeSchema } from './ban-change.js';

const MAX_RECORDS = 1000;
const EMPTY_SCOPE: BanScope = { blocks_sign_in: false, user_service_ids: [], remna_user_ids: [] };

const banRecord = z.object({
  outcome: z.literal('applying'),
  after: banScopeSchema.extend({ banned: z.boolean() }),
});
const closingRecord = z.object({ verification: z.object({ outcome: z.string() }) });

/** Reads the journal, because a ban can outlast the 90 days for which attempts are kept. */
@Injectable()
export class BanHistory {
  constructor(private readonly journal: Journal) {}

  /** What bans have switched off and nothing has lifted. Undefined if no ban is in force. */
  async findOpenScope(userId: number): Promise<BanScope | undefined> {
    const { records } = await this.journal.searchRecords({
      tool: 'client_edit',
      target_system: 'shm',
      target_type: 'client',
      target_id: String(userId),
      limit: MAX_RECORDS,
    });
    let scope = EMPTY_SCOPE;
    for (const record of records.toReversed()) {
      const after = banRecord.safeParse(record).data?.after;
      if (!after) continue;
      const closing = records.find(({ attempt }) => attempt === record.id);
      const outcome = closingRecord.safeParse(closing).data?.verification.outcome;
      if (after.banned && outcome !== 'not_applied') scope = addScope(scope, after);
      // An undo lifts one ban, and an unban lifts all.
      if (!after.banned && outcome === 'verified')
        scope = record.undoes ? subtractScope(scope, after) : EMPTY_SCOPE;
    }
    const isOpen = scope.blocks_sign_in || scope.user_service_ids.length + scope.remna_user_ids.length > 0;
    return isOpen ? { ...scope, blocks_sign_in: true } : undefined;
  }
}

function addScope(scope: BanScope, added: BanScope): BanScope {
  return {
    blocks_sign_in: scope.blocks_sign_in || added.blocks_sign_in,
    user_service_ids: union(scope.user_service_ids, added.user_service_ids),
    remna_user_ids: union(scope.remna_user_ids, added.remna_user_ids),
  };
}

function subtractScope(scope: BanScope, lifted: BanScope): BanScope {
  return {
    blocks_sign_in: scope.blocks_sign_in && !lifted.blocks_sign_in,
    user_service_ids: difference(scope.user_service_ids, lifted.user_service_ids),
    remna_user_ids: difference(scope.remna_user_ids, lifted.remna_user_ids),
  };
}
