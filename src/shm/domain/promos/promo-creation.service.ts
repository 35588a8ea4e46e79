import { Injectable } from '@nestjs/common';
import { computeHash } from '../../../common/hash.js';
import { IneligibleMembersError } from '../../../jobs/index.js';
import type { Subject } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { ClientRepository } from '../../api/client.repository.js';
import { ConfigRepository } from '../../api/config.repository.js';
import type { NewPromos } from '../../api/promo-edit.repository.js';
import { PromoRepository } from '../../api/promo.repository.js';
import { TemplateRepository } from '../../api/template.repository.js';
import { createClientSubject } from '../subjects.js';
import {
  type CodeDraft,
  createTemplateSubject,
  describeRedemption,
  PROMO_LOCKS,
  selectOpenPersonalCodes,
} from './promo-change.js';
import { buildPromoEffects, computeMaxCost, getBonusPerUse, parseBonus } from './promo-cost.js';

@Injectable()
export class PromoCreationService {
  constructor(
    private readonly promos: PromoRepository,
    private readonly templates: TemplateRepository,
    private readonly clients: ClientRepository,
    private readonly config: ConfigRepository,
  ) {}

  async draftCreation(requested: NewPromos): Promise<CodeDraft> {
    const template = await this.templates.findById(requested.template_id);
    if (!template)
      throw new ToolError(
        'target_not_found',
        `There is no such template: template_id=${requested.template_id}`,
      );
    const promos = { ...requested, template_id: template.id };
    const { template_id, code, count, uses, expire, amount, ownerId } = promos;
    requireMatchingAmount(promos, parseBonus(template.data));
    if (code !== undefined && (await this.promos.findOldestRow(code)))
      throw new ToolError('precondition_failed', `code=${code} already exists`);
    const subject =
      ownerId === undefined ? createTemplateSubject(template_id) : await this.requireOwner(ownerId, promos);

    const bonusPerUse = getBonusPerUse(template.data, amount);
    const maxCost = computeMaxCost([{ uses: uses ?? count, bonusPerUse }]);
    return {
      target: { system: 'shm', id: ownerId },
      subjects: [subject],
      effects: buildPromoEffects(subject, maxCost),
      locks: PROMO_LOCKS,
      before: {},
      after: { template_id, code, count, uses: uses ?? 1, expire, amount, max_cost: maxCost },
      preconditions: { template: computeHash(template) },
      sideEffects: [
        describeRedemption(await this.config.hasCloudAccount()),
        uses === null ? 'Whoever knows a code can redeem it, once.' : 'Each client can redeem the code once.',
        ...(ownerId === undefined ? [] : ['client_message delivers it as {promo_code}.']),
      ],
      undo: { possible: true, note: 'Undoing disables the codes. What was redeemed meanwhile stays.' },
      change: { type: 'create', promos },
    };
  }

  /** One open code for an offer, so that a repeated job gives no second one. */
  private async requireOwner(ownerId: number, { template_id, amount }: NewPromos): Promise<Subject> {
    const client = await this.clients.requirePayer(ownerId);
    const hasOffer = selectOpenPersonalCodes(await this.promos.listOwned(ownerId)).some(
      (row) => row.template_id === template_id && row.settings?.amount === (amount ?? null),
    );
    if (hasOffer)
      throw new IneligibleMembersError(
        new Map([[ownerId, 'has_promo_code']]),
        'no_change',
        `No change: shm_user_id=${ownerId} already has an unused personal code for template_id=${template_id}`,
      );
    return createClientSubject(client);
  }
}

function requireMatchingAmount(
  { template_id, amount }: NewPromos,
  bonus: ReturnType<typeof parseBonus>,
): void {
  if (bonus === 'amount' && amount === undefined)
    throw new ToolError(
      'invalid_input',
      `template_id=${template_id} gives the code's amount, so amount is required`,
    );
  if (typeof bonus === 'number' && amount !== undefined && amount !== bonus)
    throw new ToolError(
      'invalid_input',
      `amount=${amount} has no effect: template_id=${template_id} always gives ${bonus}`,
    );
}
