import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { PROMO_LISTING, type PromoListing } from '../../domain/promos/promo.schema.js';
import { PromoService } from '../../domain/promos/promo.service.js';

class PromoReadInput {
  @Arg(argType.text({ max: 64 }), { optional: true })
  code?: string;

  @Arg(argType.id, { optional: true, description: 'SHM client who owns or redeemed it' })
  user_id?: number;

  @Arg(argType.limit(2000))
  limit = 500;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'promo_read',
  description: 'Promo codes: whether each can still be redeemed, and who redeemed it.',
  input: PromoReadInput,
  output: PROMO_LISTING,
  backends: ['shm'],
  toolset: 'billing',
  bots: { client: 'user_id' },
})
export class PromoReadTool implements ToolHandler<PromoReadInput> {
  constructor(private readonly promos: PromoService) {}

  handleCall(input: PromoReadInput, call: ToolCall): Promise<PromoListing> {
    return this.promos.listCodes(call, input);
  }
}
