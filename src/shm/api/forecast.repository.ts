import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { ClientScopedApi } from './client-scoped-api.js';
import { numeric, text, unwrapSingleRow } from './shm-values.js';

const nextPeriod = z
  .object({
    service_id: numeric,
    name: text,
    cost: numeric,
    months: numeric,
    discount: numeric,
    bonus: numeric,
    total: numeric,
  })
  .transform(({ service_id, bonus, ...terms }) => ({ serviceId: service_id, ...terms, bonusApplied: bonus }));

const renewal = z
  .object({
    user_service_id: numeric,
    service_id: numeric,
    name: text,
    status: text,
    expire: text.nullable(),
    cost: numeric,
    next: nextPeriod,
  })
  .transform(({ user_service_id, service_id, cost, ...rest }) => ({
    userServiceId: user_service_id,
    serviceId: service_id,
    currentCost: cost,
    ...rest,
  }));

const FORECAST = defineRoute(
  'GET /user/pay/forecast',
  unwrapSingleRow(z.object({ balance: numeric, bonuses: numeric, total: numeric, items: z.array(renewal) })),
);

export const PAYMENT_FORECAST = z.lazy(() =>
  z.object({
    amountDue: z.number().describe('After balance and bonus. 0 without items, even in debt'),
    balance: z.number(),
    bonuses: z.number(),
    debt: z.number(),
    windowDays: z.number(),
    items: z.array(
      z.object({
        userServiceId: z.number(),
        serviceId: z.number(),
        currentCost: z.number(),
        name: z.string(),
        status: z.string(),
        expire: z.string().nullable(),
        next: z.object({
          serviceId: z.number(),
          name: z.string(),
          cost: z.number(),
          months: z.number(),
          discount: z.number(),
          total: z.number(),
          bonusApplied: z.number(),
        }),
      }),
    ),
  }),
);

export type Forecast = z.infer<typeof PAYMENT_FORECAST>;

@Injectable()
export class ForecastRepository {
  constructor(private readonly clientApi: ClientScopedApi) {}

  async getForecast(userId: number, days: number, { includeBlocked = false } = {}): Promise<Forecast> {
    const query = { days, blocked: includeBlocked ? 1 : undefined };
    const { total, balance, bonuses, items } = await this.clientApi.callAsClient(FORECAST, userId, query);
    const parseTime = this.clientApi.createTimeParser();
    return {
      amountDue: total,
      balance,
      bonuses,
      debt: Math.max(-balance, 0),
      windowDays: days,
      items: items.map((item) => ({ ...item, expire: parseTime(item.expire) })),
    };
  }
}
