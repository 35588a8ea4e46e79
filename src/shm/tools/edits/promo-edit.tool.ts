import type { JobCapability } from '../../../jobs/index.js';
import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteTool,
} from '../../../plan/index.js';
import { Tool } from '../../../toolkit/index.js';
import { UPDATE_CLIENT } from '../../api/client.repository.js';
import { CREATE_PROMOS, UPDATE_PROMO } from '../../api/promo-edit.repository.js';
import { DiscountService } from '../../domain/promos/discount.service.js';
import type { PromoChange } from '../../domain/promos/promo-change.js';
import { PromoDraftService } from '../../domain/promos/promo-draft.service.js';
import { PromoUpdateService } from '../../domain/promos/promo-update.service.js';
import { PromoWriteService } from '../../domain/promos/promo-write.service.js';
import { PromoEditInput, validatePromoInput } from './promo-edit.input.js';

@Tool({
  name: 'promo_edit',
  description: "Plan promo codes or a client's discount.",
  input: PromoEditInput,
  output: WRITE_OUTPUT,
  backends: ['shm'],
  toolset: 'care',
  access: 'rw',
})
export class PromoEditTool extends WriteTool<PromoEditInput, PromoChange, void> {
  readonly writes = [CREATE_PROMOS, UPDATE_PROMO, UPDATE_CLIENT];
  readonly job: JobCapability<PromoEditInput> = {
    unit: 'client',
    toArguments: ([{ id }]) => ({ shm_user_id: id }),
  };

  constructor(
    private readonly drafts: PromoDraftService,
    private readonly updates: PromoUpdateService,
    private readonly writer: PromoWriteService,
    private readonly discounts: DiscountService,
  ) {
    super();
  }

  async draftChange(input: PromoEditInput): Promise<Draft<PromoChange>> {
    validatePromoInput(input);
    return this.drafts.draftAction(input);
  }

  performWrite({ change, ...attempt }: Attempt<PromoChange>): Promise<void> {
    return change.type === 'discount'
      ? this.discounts.setDiscount(change)
      : this.writer.sendChange({ ...attempt, change });
  }

  verifyWrite({ change, ...attempt }: Attempt<PromoChange>): Promise<VerificationResult> {
    return change.type === 'discount'
      ? this.discounts.verifyDiscount(change)
      : this.writer.verifyChange({ ...attempt, change });
  }

  draftUndo({ change, ...attempt }: Attempt<PromoChange>): Promise<Draft<PromoChange>> {
    return change.type === 'discount'
      ? this.discounts.draftDiscount(change.user_id, change.previous)
      : this.updates.draftUndo({ ...attempt, change });
  }
}
