import { Injectable } from '@nestjs/common';
import { median, range, sumBy } from 'es-toolkit';
import { DAY_MS, HOUR_MS } from '../../../common/time.js';
import { ReadModel, type ReadModelDatabase } from '../../../read-model/index.js';
import type { Finding } from '../finding.js';
import type { Check, CheckContext } from './check.js';

const HISTORY_DAYS = 21;
const MIN_COMPARED_PERIODS = 3;
const MAX_COMPARED_PERIODS = 7;
/** Chance gives no payment where this many are usual once in three million. */
const MIN_USUAL_PAYMENTS = 15;

interface HourlyPayments {
  pay_system_id: string | null;
  hour: number;
  count: number;
  last_paid_at: number;
}

/** Finds pay systems from which no payment has come in hours that usually have many. */
@Injectable()
export class PaymentFlowCheck implements Check {
  readonly name = 'payments';
  readonly backends = ['shm'] as const;
  readonly cadence = 'heavy';

  constructor(private readonly readModel: ReadModel) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const { value, as_of } = await context.queryReadModel((fresh) =>
      this.readModel.runQuery({ tables: ['payments'], fresh }, context, selectHourlyPayments),
    );
    return [...Map.groupBy(value, (row) => row.pay_system_id ?? '')].flatMap(([paySystem, rows]) =>
      checkPaySystem(paySystem, rows, Date.parse(as_of), context),
    );
  }
}

function selectHourlyPayments(database: ReadModelDatabase): Promise<HourlyPayments[]> {
  return database
    .selectFrom('hq_read_payments')
    .select((row) => [
      'pay_system_id',
      row('paid_at', '/', row.lit(HOUR_MS)).as('hour'),
      row.fn.countAll<number>().as('count'),
      row.fn.max('paid_at').as('last_paid_at'),
    ])
    .where('kind', '=', 'payment')
    .where('paid_at', '>', Date.now() - HISTORY_DAYS * DAY_MS)
    .groupBy(['pay_system_id', 'hour'])
    .execute();
}

function checkPaySystem(
  paySystem: string,
  rows: HourlyPayments[],
  asOfMs: number,
  context: CheckContext,
): Finding[] {
  const resource = { id: `pay_system:${paySystem}`, name: paySystem };
  const lastPaidAtMs = Math.max(...rows.map((row) => row.last_paid_at));
  // Only a payment ends the incident, not a gap that has grown too long to compare.
  if (asOfMs - lastPaidAtMs > DAY_MS) context.markUndetermined(resource);
  const usualCount = estimateUsualCount(
    rows,
    Math.floor(lastPaidAtMs / HOUR_MS) + 1,
    Math.floor(asOfMs / HOUR_MS),
  );
  if (usualCount < MIN_USUAL_PAYMENTS) return [];
  return [
    {
      severity: 'critical',
      kind: 'payments_stopped',
      resource,
      summary:
        'No payment has come from a pay system in hours that usually have many. Check its callback to SHM.',
      count: 1,
      examples: [
        {
          pay_system: paySystem,
          last_payment_at: new Date(lastPaidAtMs).toISOString(),
          usual_count: usualCount,
        },
      ],
      calls: [{ tool: 'payment_find', arguments: { pay_system: paySystem }, why: 'See its latest payments' }],
    },
  ];
}

/** The median count of the hours from `startHour` up to `endHour` on earlier days; 0 if too few can be compared. */
function estimateUsualCount(rows: HourlyPayments[], startHour: number, endHour: number): number {
  if (endHour <= startHour) return 0;
  const stepDays = Math.ceil((endHour - startHour) / 24);
  const periodCount = Math.min(MAX_COMPARED_PERIODS, Math.floor(HISTORY_DAYS / stepDays) - 1);
  if (periodCount < MIN_COMPARED_PERIODS) return 0;
  const counts = range(1, periodCount + 1).map((index) => {
    const shift = 24 * stepDays * index;
    return sumBy(rows, ({ hour, count }) =>
      hour + shift >= startHour && hour + shift < endHour ? count : 0,
    );
  });
  // A pay system that is idle on some days, such as bank transfers at weekends, has not stopped.
  return counts.includes(0) ? 0 : Math.round(median(counts));
}
