import { Injectable } from '@nestjs/common';
import { Decimal } from 'decimal.js';
import { sumAmounts } from '../../../common/money.js';
import { classifyReplacement, type Draft, NO_EFFECTS, type VerificationResult } from '../../../plan/index.js';
import { ClientRepository } from '../../api/client.repository.js';
import { type RenewableService, ServiceRepository } from '../../api/service.repository.js';
import { computeHoursCost } from '../billing/model/pricing.js';
import { buildPriceCutEffects, MAX_UNAPPROVED_CUT_PERCENT, VALUATION_DAYS } from '../price-cut.js';
import { createClientSubject } from '../subjects.js';
import type { DiscountChange } from './promo-change.js';

/** A client's personal discount. A renewal keeps the last withdrawal's discount, and takes the client's only if that is 0. */
@Injectable()
export class DiscountService {
  constructor(
    private readonly clients: ClientRepository,
    private readonly services: ServiceRepository,
  ) {}

  async draftDiscount(user_id: number, percent: number): Promise<Draft<DiscountChange>> {
    const [client, services] = await Promise.all([
      this.clients.requirePayer(user_id),
      this.services.listRenewableByClientIds([user_id]),
    ]);
    const billed = services.filter(({ withdraws, no_discount }) => withdraws && !no_discount);
    const isDiscounted = ({ withdraws, next }: RenewableService): boolean =>
      Boolean(withdraws?.discount) && !next;
    const reached = billed.filter((service) => !isDiscounted(service));
    const unreached = billed.filter(isDiscounted);
    const subject = createClientSubject(client);
    const increase = percent - client.discount;
    const cut = {
      subject,
      percent: increase,
      description: `The client's discount becomes ${percent}%.`,
      isSteep: percent > MAX_UNAPPROVED_CUT_PERCENT,
      amount: computeDiscountCost(reached, increase) || null,
    };
    return {
      target: { system: 'shm', id: user_id },
      subjects: [subject],
      effects: { ...NO_EFFECTS, ...(increase > 0 && buildPriceCutEffects(cut)) },
      locks: [`shm:client:${user_id}`],
      before: { discount: client.discount },
      after: { discount: percent },
      sideEffects: [
        percent > 0 &&
          'A service that is billed with the discount keeps it at every renewal until its tariff changes, even if the discount is removed.',
        unreached.length > 0 &&
          `Service ${unreached.map(({ user_service_id }) => user_service_id).join(', ')} keeps the discount of its last withdrawal.`,
        'It applies to new orders and to renewals that had no discount. Periods that are already billed, and tariffs with no_discount, are unaffected.',
      ].filter((effect) => effect !== false),
      undo: {
        possible: true,
        note: 'Undoing restores the old percentage. Services billed meanwhile keep the discount.',
      },
      change: { type: 'discount', user_id, percent, previous: client.discount },
    };
  }

  setDiscount({ user_id, percent }: DiscountChange): Promise<void> {
    return this.clients.updateDiscount(user_id, percent);
  }

  async verifyDiscount({ user_id, percent, previous }: DiscountChange): Promise<VerificationResult> {
    const { discount } = await this.clients.requirePayer(user_id);
    return { effect: classifyReplacement(discount, previous, percent), observed: { user_id, discount } };
  }
}

function computeDiscountCost(services: RenewableService[], percent: number): number {
  return sumAmounts(
    services.map((service) => {
      const { cost = 0, qnt = 1 } = service.withdraws ?? {};
      const perPeriod = new Decimal(cost).times(qnt).times(percent).div(100);
      return computeHoursCost(perPeriod, service, VALUATION_DAYS * 24) ?? 0;
    }),
  );
}
