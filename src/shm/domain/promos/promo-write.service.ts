import { Injectable } from '@nestjs/common';
import { pick, uniq } from 'es-toolkit';
import { type Attempt, classifyReplacement, type VerificationResult } from '../../../plan/index.js';
import { type NewPromos, PromoEditRepository, type PromoTerms } from '../../api/promo-edit.repository.js';
import { PromoRepository } from '../../api/promo.repository.js';
import { getPlanMarker } from '../billing/ledger-entry.service.js';
import { type CodeChange, type CodeUpdate, getTerms } from './promo-change.js';

@Injectable()
export class PromoWriteService {
  constructor(
    private readonly promos: PromoRepository,
    private readonly edits: PromoEditRepository,
  ) {}

  async sendChange({ planId, change }: Attempt<CodeChange>): Promise<void> {
    if (change.type === 'create') return this.edits.createCodes(change.promos, getPlanMarker(planId));
    for (const { code, ownerId, terms } of change.updates) await this.edits.updateCode(code, ownerId, terms);
  }

  verifyChange({ planId, change }: Attempt<CodeChange>): Promise<VerificationResult> {
    return change.type === 'create'
      ? this.verifyCreation(planId, change.promos)
      : this.verifyUpdates(change.updates);
  }

  private async verifyCreation(
    planId: string,
    { count, code, expire, ownerId }: NewPromos,
  ): Promise<VerificationResult> {
    const rows = await this.promos.listCreated(getPlanMarker(planId), ownerId);
    const isWhole =
      rows.length === count &&
      rows.every(
        (row) =>
          row.expire === expire && row.id === (code ?? row.id) && row.user_id === (ownerId ?? row.user_id),
      );
    // A personal code is for its client, and stays out of the journal.
    const observed = {
      count: rows.length,
      ...(ownerId === undefined && { codes: rows.map(({ id }) => id) }),
    };
    return { effect: isWhole ? 'whole' : rows.length === 0 ? 'none' : 'part', observed };
  }

  private async verifyUpdates(updates: CodeUpdate[]): Promise<VerificationResult> {
    const rows = await this.promos.listUnusedRows(updates.map(({ code }) => code));
    const results = updates.map(({ code, ownerId, terms, previous }) => {
      const row = rows.find(({ id, user_id }) => id === code && user_id === ownerId);
      const current = row ? pick(getTerms(row), Object.keys(terms) as (keyof PromoTerms)[]) : {};
      return { code, effect: classifyReplacement(current, previous, terms) };
    });
    const [effect = 'none', ...otherEffects] = uniq(results.map((result) => result.effect));
    const unchanged = results.filter((result) => result.effect !== 'whole').map(({ code }) => code);
    return {
      effect: otherEffects.length === 0 ? effect : 'part',
      observed: {
        count: results.length - unchanged.length,
        ...(unchanged.length > 0 && { codes_to_check: unchanged }),
      },
    };
  }
}
