import { Injectable, type OnModuleInit } from '@nestjs/common';
import { ConfigRepository } from '../../shm/api/config.repository.js';
import { PromoRepository } from '../../shm/api/promo.repository.js';
import { selectOpenPersonalCodes } from '../../shm/domain/promos/promo-change.js';
import { PlaceholderRegistry } from '../messaging/content/placeholder-registry.js';
import type { Placeholder } from '../messaging/content/placeholder.js';
import type { Recipient } from '../messaging/recipients/recipient.js';

/** Fills `{promo_code}` with the personal code that `promo_edit` made for the recipient. */
@Injectable()
export class PromoCodePlaceholder implements Placeholder, OnModuleInit {
  readonly name = 'promo_code';
  readonly isSecret = true;

  constructor(
    private readonly registry: PlaceholderRegistry,
    private readonly promos: PromoRepository,
    private readonly config: ConfigRepository,
  ) {}

  onModuleInit(): void {
    this.registry.registerPlaceholder(this);
  }

  async resolveValue(recipient: Recipient): Promise<string> {
    if (!(await this.config.hasCloudAccount()))
      throw recipient.createRefusal(
        'cannot_redeem',
        'gets no {promo_code}, since SHM has no cloud account and cannot redeem codes',
      );
    const [row, ...otherRows] = selectOpenPersonalCodes(
      await this.promos.listOwned(recipient.client.user_id),
    );
    if (!row)
      throw recipient.createRefusal('no_promo_code', 'has no unused personal code; promo_edit creates one');
    // The text describes one offer, and nothing says which.
    if (otherRows.length > 0)
      throw recipient.createRefusal(
        'several_promo_codes',
        'has several unused personal codes; promo_edit disables the others',
      );
    return row.id;
  }
}
