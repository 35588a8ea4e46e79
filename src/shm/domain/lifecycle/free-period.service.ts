import { Injectable } from '@nestjs/common';
import type { VerificationResult } from '../../../plan/index.js';
import { WithdrawalRepository, type WithdrawalTerms } from '../../api/withdrawal.repository.js';
import { ServiceWithdrawalsService } from '../billing/service-withdrawals.service.js';

export interface FreePeriod {
  /** Copied from the current withdrawal, since the renewal after the free period copies them in turn. */
  terms: WithdrawalTerms;
  /** The service's newest withdrawal before the grant. */
  lastId: number;
}

export interface Grant {
  days: number;
  periods: FreePeriod[];
}

/** SHM writes a period as months.DDHH. */
export function toPeriodNotation(days: number): number {
  return days / 100;
}

/** Free days are a new withdrawal with `total=0`. Extending the current one would charge the client for them. */
@Injectable()
export class FreePeriodService {
  constructor(
    private readonly withdrawals: WithdrawalRepository,
    private readonly billedServices: ServiceWithdrawalsService,
  ) {}

  /** Writes sequentially, and stops at the first failure. */
  async queuePeriods({ days, periods }: Grant): Promise<void> {
    for (const { terms } of periods)
      await this.withdrawals.createFreeWithdrawal(terms, toPeriodNotation(days));
  }

  async verifyGrant({ days, periods }: Grant): Promise<VerificationResult> {
    const services = await this.billedServices.listByIds(periods.map(({ terms }) => terms.user_service_id));
    const periodsById = new Map(services.map((service) => [service.user_service_id, service.withdrawals]));
    const rows = periods.map(({ terms: { user_service_id }, lastId }) => {
      const found = periodsById
        .get(user_service_id)
        ?.find(
          ({ withdraw_id, months, total, bonus }) =>
            withdraw_id > lastId && months === toPeriodNotation(days) && total === 0 && bonus === 0,
        );
      return { user_service_id, withdraw_id: found?.withdraw_id };
    });
    const granted = rows.filter(({ withdraw_id }) => withdraw_id !== undefined);
    const missing = rows
      .filter(({ withdraw_id }) => withdraw_id === undefined)
      .map(({ user_service_id }) => user_service_id);
    const effect = missing.length === 0 ? 'whole' : granted.length > 0 ? 'part' : 'none';
    return { effect, observed: { days, missing, granted } };
  }
}
