import * as z from 'zod';

/** The parts of a report that are given only on request. */
export const SECTIONS = ['monthly', 'cohorts', 'tariffs', 'referrers', 'nodes'] as const;

function createComparisonSchema<Value>(
  value: z.ZodType<Value>,
): z.ZodObject<{ current: z.ZodType<Value>; previous: z.ZodType<Value> }> {
  return z.object({ current: value, previous: value });
}

const PAYMENT_TOTAL = z.lazy(() => z.object({ total: z.number(), payments: z.number() }));

const REVENUE = z.lazy(() => {
  const total = PAYMENT_TOTAL.unwrap();
  const totalsByDate = z.array(total.extend({ date: z.string() })).optional();
  return total.extend({
    refunds: z.number(),
    refunds_to_balance: z.number(),
    payers: z.number(),
    corrections: total,
    byPaySystem: z.array(total.extend({ paySystem: z.string().nullable() })),
    byDay: totalsByDate,
    byMonth: totalsByDate,
  });
});

const CLIENT_CHANGES = z.lazy(() => z.object({ new: z.number(), renewed: z.number(), lapsed: z.number() }));

const TRIAL_SUMMARY = z.lazy(() =>
  z.object({
    started: z.number(),
    ended: z.number(),
    converted: z.number(),
    undecided: z.number(),
    conversionPercent: z.number().nullable(),
  }),
);

const ACTIVE_SERVICE_COUNTS = z.lazy(() => {
  const counts = createComparisonSchema(z.number()).extend({ activeNow: z.number().nullable() });
  return counts.extend({
    tariffsNotListed: z.number(),
    byTariff: z.array(counts.extend({ name: z.string().nullable(), service_id: z.number() })),
  });
});

const RECURRING_REVENUE = z.lazy(() =>
  z.object({
    start: z.number(),
    new: z.number(),
    expansion: z.number(),
    reactivation: z.number(),
    contraction: z.number().describe('Negative'),
    churn: z.number().describe('Negative'),
    end: z.number(),
    paying_clients: z.object({
      start: z.number(),
      new: z.number(),
      reactivated: z.number(),
      churned: z.number(),
      end: z.number(),
    }),
    churn_percent: z.number().nullable(),
    arpu: z.number().nullable(),
    lifetime_value: z.number().nullable(),
  }),
);

const MONTH_FIGURES = z.lazy(() =>
  z.object({ month: z.string(), revenue: z.number(), mrr: RECURRING_REVENUE }),
);

const COHORT = z.lazy(() =>
  z.object({
    month: z.string(),
    clients: z.number(),
    retained: z.array(z.number()),
    retained_percent: z.array(z.number().nullable()),
  }),
);

const TARIFF_REVENUE = z.lazy(() => {
  const amounts = createComparisonSchema(z.number()).extend({ mrr: z.number() });
  return z.object({
    total: amounts,
    data: z.array(amounts.extend({ service_id: z.number().nullable(), name: z.string().nullable() })),
    not_listed: amounts.extend({ tariffs: z.number() }),
  });
});

const REFERRER_REVENUE = z.lazy(() => {
  const amounts = createComparisonSchema(z.number()).extend({ payers: z.number() });
  return z.object({
    data: z.array(amounts.extend({ shm_user_id: z.number() })),
    not_listed: amounts.extend({ referrers: z.number() }),
    no_referrer: amounts,
  });
});

const NODE_ECONOMICS = z.lazy(() =>
  z.object({
    cost_currency: z.string().nullable(),
    data: z.array(
      z.object({
        uuid: z.string(),
        name: z.string(),
        traffic_bytes: z.number().nullable(),
        hetzner_server_id: z.number().nullable(),
        monthly_cost: z.number().nullable(),
      }),
    ),
  }),
);

export const BUSINESS_REPORT = z.lazy(() =>
  z.object({
    complete: z.boolean(),
    as_of: z.string().nullable(),
    period: createComparisonSchema(z.object({ from: z.string(), to: z.string() })),
    revenue: createComparisonSchema(REVENUE).extend({ changePercent: z.number().nullable() }).nullable(),
    mrr: createComparisonSchema(RECURRING_REVENUE).nullable(),
    clients: createComparisonSchema(CLIENT_CHANGES).nullable(),
    trials: createComparisonSchema(TRIAL_SUMMARY).nullable(),
    activeServices: ACTIVE_SERVICE_COUNTS.nullable(),
    monthly: z.array(MONTH_FIGURES).nullish(),
    cohorts: z.array(COHORT).nullish(),
    tariffs: TARIFF_REVENUE.nullish(),
    referrers: REFERRER_REVENUE.nullish(),
    nodes: NODE_ECONOMICS.nullish(),
    definitions: z.record(z.string(), z.string()),
  }),
);

export type PaymentTotal = z.infer<typeof PAYMENT_TOTAL>;
export type Revenue = z.infer<typeof REVENUE>;
export type ClientChanges = z.infer<typeof CLIENT_CHANGES>;
export type TrialSummary = z.infer<typeof TRIAL_SUMMARY>;
export type ActiveServiceCounts = z.infer<typeof ACTIVE_SERVICE_COUNTS>;
export type RecurringRevenue = z.infer<typeof RECURRING_REVENUE>;
export type MonthFigures = z.infer<typeof MONTH_FIGURES>;
export type Cohort = z.infer<typeof COHORT>;
export type TariffRevenue = z.infer<typeof TARIFF_REVENUE>;
export type ReferrerRevenue = z.infer<typeof REFERRER_REVENUE>;
export type NodeEconomics = z.infer<typeof NODE_ECONOMICS>;
export type BusinessReport = z.infer<typeof BUSINESS_REPORT>;
export type BusinessFigures = Omit<BusinessReport, 'complete' | 'as_of' | 'period' | 'definitions'>;
export type Section = (typeof SECTIONS)[number];
