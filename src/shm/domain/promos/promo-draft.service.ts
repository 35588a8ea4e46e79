import { Injectable } from '@nestjs/common';
import type { Draft } from '../../../plan/index.js';
import { parseBoundary, ToolError } from '../../../toolkit/index.js';
import { ShmClient } from '../../api/shm.client.js';
import { DiscountService } from './discount.service.js';
import type { PromoChange } from './promo-change.js';
import { PromoCreationService } from './promo-creation.service.js';
import { PromoUpdateService } from './promo-update.service.js';

/** The arguments that the action requires have been checked. */
export interface PromoRequest {
  action: 'create' | 'update' | 'disable' | 'enable' | 'discount';
  template_id?: string;
  code?: string;
  count?: number;
  uses?: number;
  amount?: number;
  expire?: string;
  shm_user_id?: number;
  percent?: number;
}

/** A code is typed by customers, and is a segment of the URL that redeems it. */
const NEW_CODE = /^[A-Za-z0-9_-]{3,}$/;

@Injectable()
export class PromoDraftService {
  constructor(
    private readonly shm: ShmClient,
    private readonly creations: PromoCreationService,
    private readonly updates: PromoUpdateService,
    private readonly discounts: DiscountService,
  ) {}

  async draftAction(request: PromoRequest): Promise<Draft<PromoChange>> {
    const {
      action,
      template_id = '',
      code,
      count = 1,
      uses,
      amount,
      shm_user_id: ownerId,
      percent = 0,
    } = request;
    if (action === 'discount') return this.discounts.draftDiscount(ownerId ?? 0, percent);
    const expire = request.expire === undefined ? undefined : await this.parseExpiry(request.expire);
    if (action === 'create') {
      if (code !== undefined && !NEW_CODE.test(code))
        throw new ToolError('invalid_input', `code=${JSON.stringify(code)} must match ${NEW_CODE.source}`);
      const terms = { uses: uses ?? null, expire: expire ?? null };
      return this.creations.draftCreation({ template_id, code, count, amount, ownerId, ...terms });
    }
    const terms = action === 'update' ? { uses, expire } : { isEnabled: action === 'enable' };
    return ownerId === undefined
      ? this.updates.draftCodeUpdate(code ?? '', terms)
      : this.updates.draftPersonalUpdate(ownerId, terms);
  }

  /** A date without a time is the end of that day in SHM's time zone. */
  private async parseExpiry(expire: string): Promise<string> {
    const zone = await this.shm.resolveZone();
    const time = parseBoundary(expire, zone, 'end').withTimeZone(zone);
    if (time.epochMilliseconds <= Date.now())
      throw new ToolError('invalid_input', `expire=${expire} is in the past; action=disable ends a code now`);
    return time.toString({ smallestUnit: 'second', timeZoneName: 'never' });
  }
}
