import { Injectable } from '@nestjs/common';
import { cloneDeepWith, omit, pick } from 'es-toolkit';
import { Redactor } from '../../../redaction/redactor.js';
import { escapeLine } from '../../../redaction/visible-text.js';
import { Settings } from '../../../settings/settings.js';
import { computeHash } from '../../../common/hash.js';
import { Vault } from '../../../store/vault.js';
import { ToolError } from '../../../toolkit/index.js';
import type { Draft } from '../../draft.js';
import { type PlanSummary, toPlanSummary } from '../../plan-views.js';
import type { Plan } from '../../plan.js';
import type { Subject } from '../../policy/effects.js';
import type { EffectSummary } from '../../write-output.js';
import { ChangeMasker } from './change-masker.js';
import { createDocumentDiffs, type DocumentDiff, type DocumentDiffs } from './document-diff.js';
import { type EffectView, listEffects, listTotalEffects, summarizeEffects } from './effect-views.js';

/** All that an approver is shown, masked and escaped. Nothing in it is shortened. */
export interface PlanReview extends PlanSummary {
  /** Changes whenever the content does. An approval names the version that was displayed. */
  version: string;
  /** The author's own words, which nothing verifies. */
  stated_reason?: string;
  subjects: Subject[];
  effects: EffectView[];
  effect_totals: EffectSummary;
  documents: DocumentDiff[];
  warnings: string[];
}

const VAULT_KIND = 'diff';
const NO_DOCUMENTS: DocumentDiffs = { documents: [], warnings: [], replacesDiff: false };

@Injectable()
export class PlanReviewer {
  constructor(
    private readonly settings: Settings,
    private readonly redactor: Redactor,
    private readonly vault: Vault,
  ) {}

  /** Returns the vault entry's name. No pattern finds every secret, so even a masked diff stays out of the plan. */
  async saveDocumentDiffs(
    planId: string,
    { documents = [] }: Pick<Draft, 'documents'>,
  ): Promise<string | undefined> {
    if (documents.length === 0) return undefined;
    const payload = createDocumentDiffs(documents, this.settings.secrets);
    return this.vault.saveItem({ kind: VAULT_KIND, target: planId, payload });
  }

  async createReview(plan: Plan): Promise<PlanReview> {
    const { documents, warnings, replacesDiff } = await this.loadDocumentDiffs(plan);
    const masker = new ChangeMasker(this.settings.secrets, 'field');
    const diff = (replacesDiff ? [] : plan.diff)
      .map((row) => ({ ...row, from: masker.maskValue(row.from, 'before', row.path) }))
      .map(({ path, from, to }) => ({
        path: escapeLine(path),
        from,
        to: masker.maskValue(to, 'after', path),
      }));
    const input = masker.maskValue(plan.input, 'after') as Plan['input'];
    const labels = {
      ...omit(toPlanSummary(plan), ['input', 'diff']),
      stated_reason: plan.statedReason,
      subjects: plan.job?.subjects ?? plan.subjects,
      effects: plan.job ? listTotalEffects(plan.job.effects) : listEffects(plan.effects),
      effect_totals: plan.job?.effects ?? summarizeEffects(plan.effects),
    };
    return {
      ...(cloneDeepWith(labels, (value) =>
        typeof value === 'string' ? this.redactor.redactText(escapeLine(value)) : undefined,
      ) as typeof labels),
      version: computeVersion(plan),
      input,
      diff,
      documents,
      warnings: [...warnings, ...masker.listWarnings()],
    };
  }

  private async loadDocumentDiffs({ id, documentDiffs }: Plan): Promise<DocumentDiffs> {
    if (documentDiffs === undefined) return NO_DOCUMENTS;
    const entry = await this.vault.findItem<DocumentDiffs>(documentDiffs, VAULT_KIND, id);
    if (entry) return entry.payload;
    throw new ToolError(
      'precondition_failed',
      `The diff of plan_id=${id} is missing from the backups, so the plan cannot be shown or approved`,
      { remedy: 'Its author can make a new plan.' },
    );
  }
}

export function computeVersion(plan: Plan): string {
  const content = pick(plan, ['id', 'subjects', 'effects', 'diff', 'sideEffects', 'documentDiffs']);
  return computeHash([content, plan.approval?.reason]).slice(0, 16);
}
