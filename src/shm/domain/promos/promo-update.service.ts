import { Injectable } from '@nestjs/common';
import { pick, pickBy, uniq } from 'es-toolkit';
import type { Attempt } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { ClientRepository } from '../../api/client.repository.js';
import { ConfigRepository } from '../../api/config.repository.js';
import type { PromoTerms } from '../../api/promo-edit.repository.js';
import { PromoRepository, type PromoRow } from '../../api/promo.repository.js';
import { TemplateRepository } from '../../api/template.repository.js';
import { getPlanMarker } from '../billing/ledger-entry.service.js';
import { createClientSubject } from '../subjects.js';
import {
  type CodeChange,
  type CodeDraft,
  type CodeUpdate,
  countOpenUses,
  createTemplateSubject,
  describeRedemption,
  getTerms,
  PROMO_LOCKS,
  selectOpenPersonalCodes,
} from './promo-change.js';
import { buildPromoEffects, computeMaxCost, getBonusPerUse, type PromoExposure } from './promo-cost.js';

interface CodeEdit {
  row: PromoRow;
  terms: Partial<PromoTerms>;
}

@Injectable()
export class PromoUpdateService {
  constructor(
    private readonly promos: PromoRepository,
    private readonly templates: TemplateRepository,
    private readonly clients: ClientRepository,
    private readonly config: ConfigRepository,
  ) {}

  async draftCodeUpdate(code: string, terms: Partial<PromoTerms>): Promise<CodeDraft> {
    const [row] = await this.promos.listUnusedRows([code]);
    if (!row) throw new ToolError('target_not_found', `code=${code} does not exist, or was redeemed`);
    if (terms.uses !== undefined && !row.settings?.reusable)
      throw new ToolError('invalid_input', `uses=${terms.uses} is refused: code=${code} is single-use`);
    return this.draftEdits([{ row, terms }]);
  }

  /** Edits the client's personal codes that can still be redeemed. */
  async draftPersonalUpdate(userId: number, terms: Partial<PromoTerms>): Promise<CodeDraft> {
    const rows = selectOpenPersonalCodes(await this.promos.listOwned(userId));
    return this.draftEdits(rows.map((row) => ({ row, terms })));
  }

  async draftUndo({ planId, change }: Attempt<CodeChange>): Promise<CodeDraft> {
    if (change.type === 'create') {
      const rows = await this.promos.listCreated(getPlanMarker(planId), change.promos.ownerId);
      const unusedRows = rows.filter(({ used }) => used === null);
      return this.draftEdits(unusedRows.map((row) => ({ row, terms: { isEnabled: false } })));
    }
    const rows = await this.promos.listUnusedRows(change.updates.map(({ code }) => code));
    return this.draftEdits(
      change.updates.flatMap((update) => {
        const row = rows.find(({ id, user_id }) => id === update.code && user_id === update.ownerId);
        return row ? [{ row, terms: getRestoredTerms(update, getTerms(row)) }] : [];
      }),
    );
  }

  private async draftEdits(requested: CodeEdit[]): Promise<CodeDraft> {
    const edits = requested
      .map(({ row, terms }) => ({
        row,
        terms: pickBy(terms, (value, name) => value !== undefined && value !== getTerms(row)[name]),
      }))
      .filter(({ terms }) => Object.keys(terms).length > 0);
    const [first] = edits;
    if (!first)
      throw new ToolError('no_change', 'No change: no unused code differs from the requested terms');

    const updates = edits.map(({ row, terms }): CodeUpdate => {
      const previous = pick(getTerms(row), Object.keys(terms) as (keyof PromoTerms)[]);
      return { code: row.id, ownerId: row.user_id, terms, previous };
    });
    const maxCost = computeMaxCost(await this.listAddedExposures(edits));
    const subject = first.row.settings?.hq_personal
      ? createClientSubject(await this.clients.requirePayer(first.row.user_id))
      : createTemplateSubject(first.row.template_id);
    const byCode = (side: 'terms' | 'previous'): object =>
      Object.fromEntries(updates.map((update) => [update.code, toTermsView(update[side])]));
    return {
      target: { system: 'shm' },
      subjects: [subject],
      effects: buildPromoEffects(subject, maxCost),
      locks: PROMO_LOCKS,
      before: { codes: byCode('previous') },
      after: { codes: byCode('terms'), ...(maxCost !== 0 && { max_cost: maxCost }) },
      sideEffects: maxCost === 0 ? [] : [describeRedemption(await this.config.hasCloudAccount())],
      undo: {
        possible: true,
        note: 'Undoing restores the old terms, less the uses redeemed meanwhile. The caps count what it offers again.',
      },
      change: { type: 'update', updates },
    };
  }

  /** The uses that the edits add. A later expiry offers all remaining uses again. */
  private async listAddedExposures(edits: CodeEdit[]): Promise<PromoExposure[]> {
    const bodies = new Map<string, string | null>();
    for (const id of uniq(edits.map(({ row }) => row.template_id)))
      bodies.set(id, (await this.templates.findById(id))?.data ?? null);
    return edits.map(({ row, terms }) => {
      const next = { ...getTerms(row), ...terms };
      const isExtended =
        row.expire !== null && (next.expire === null || Date.parse(next.expire) > Date.parse(row.expire));
      const before = isExtended ? 0 : countOpenUses(row);
      const after = countOpenUses(row, next);
      const uses = before === null ? 0 : after === null ? null : Math.max(after - before, 0);
      return { uses, bonusPerUse: getBonusPerUse(bodies.get(row.template_id) ?? null, row.settings?.amount) };
    });
  }
}

function getRestoredTerms({ terms, previous }: CodeUpdate, current: PromoTerms): Partial<PromoTerms> {
  if (typeof previous.uses !== 'number' || typeof terms.uses !== 'number' || current.uses === null)
    return previous;
  const redeemedCount = Math.max(terms.uses - current.uses, 0);
  return { ...previous, uses: Math.max(previous.uses - redeemedCount, 0) };
}

function toTermsView({ isEnabled, ...terms }: Partial<PromoTerms>): object {
  return { ...terms, ...(isEnabled !== undefined && { enabled: isEnabled }) };
}
