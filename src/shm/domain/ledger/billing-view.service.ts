import { Injectable } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import { type ReadContext, toListing } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { type Forecast, ForecastRepository } from '../../api/forecast.repository.js';
import { type PayForm, PayMethodRepository } from '../../api/pay-method.repository.js';
import { PaymentRepository } from '../../api/payment.repository.js';
import { WithdrawalRepository } from '../../api/withdrawal.repository.js';
import { ClientExistenceService } from '../clients/client-existence.service.js';
import type { BillingView } from './billing-view.schema.js';

export interface BillingViewQuery extends PageRequest {
  shm_user_id: number;
  days: number;
}

@Injectable()
export class BillingViewService {
  constructor(
    private readonly existence: ClientExistenceService,
    private readonly forecasts: ForecastRepository,
    private readonly methods: PayMethodRepository,
    private readonly payments: PaymentRepository,
    private readonly withdrawals: WithdrawalRepository,
  ) {}

  async readBillingView(
    context: ReadContext,
    { shm_user_id: userId, days, limit, offset }: BillingViewQuery,
  ): Promise<BillingView> {
    const { exists } = await this.existence.checkExistence(context, userId);
    if (exists === false)
      return {
        userId,
        exists,
        forecast: null,
        paysystems: null,
        autopay: null,
        payments: null,
        withdraws: null,
      };

    const pageRequest = { limit, offset };
    const [forecast, withBlocked, offered, saved, payments, withdrawals] = await Promise.all([
      context.readSource('the forecast', this.forecasts.getForecast(userId, days)),
      context.readSource('the forecast', this.forecasts.getForecast(userId, days, { includeBlocked: true })),
      context.readSource('payment methods', this.methods.listOffered(userId)),
      context.readSource('saved methods', this.methods.listSaved(userId)),
      context.readSource('payments', this.payments.listByClientId(userId, pageRequest)),
      context.readSource('charges', this.withdrawals.listByClientId(userId, pageRequest)),
    ]);
    if (forecast.ok) addForecastWarnings(context, forecast.value, withBlocked.value);
    if (offered.ok) warnSharedFamilies(context, offered.value);
    if (saved.value?.length === 0 && offered.value?.some(({ paysystemId }) => /^platega/i.test(paysystemId)))
      context.addWarning(
        'autopay_not_recorded_in_shm',
        'No method is saved, but a subscription can exist at the pay system. See autopay_inspect.',
      );

    return {
      userId,
      exists,
      forecast: forecast.value ?? null,
      paysystems: {
        payableIncludingBlocked: withBlocked.value?.amountDue ?? null,
        count: offered.value?.length ?? null,
        offered: offered.value ?? null,
      },
      autopay: saved.ok ? { recordedMethods: saved.value, count: saved.value.length } : null,
      payments: payments.ok ? toListing(payments.value, pageRequest) : null,
      withdraws: withdrawals.ok ? toListing(withdrawals.value, pageRequest) : null,
    };
  }
}

function addForecastWarnings(
  context: ReadContext,
  { items, amountDue, windowDays }: Forecast,
  withBlocked: Forecast | undefined,
): void {
  if (items.length === 0) {
    context.addWarning(
      'forecast_window_is_empty',
      `No renewal needs cash within ${windowDays} days. Services that are blocked, do not renew or are covered by bonus are not counted.`,
    );
  } else if (amountDue === 0)
    context.addWarning('forecast_covered_by_balance', 'The balance covers the coming renewals.');

  if (withBlocked && withBlocked.amountDue !== amountDue) {
    context.addWarning(
      'payable_amount_differs_from_forecast',
      `With the blocked services, which a payment also renews, ${withBlocked.amountDue} is due and not ${amountDue}.`,
    );
  }
}

function warnSharedFamilies(context: ReadContext, offered: PayForm[]): void {
  if (
    uniqBy(offered, ({ family }) => family).length < uniqBy(offered, ({ paysystemId }) => paysystemId).length
  )
    context.addWarning(
      'paysystem_family_collapsed',
      'Several methods share a family; paysystemId distinguishes them.',
    );
}
