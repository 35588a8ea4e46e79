import { Injectable } from '@nestjs/common';
import { difference, uniq } from 'es-toolkit';
import { formatDateTime, getCurrentTime, isAfter } from '../../../common/time.js';
import { type QueryResult, ReadModel, type TableName } from '../../../read-model/index.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { ShmClient } from '../../../shm/api/shm.client.js';
import type { ReadContext } from '../../../toolkit/index.js';
import type { BusinessFigures, BusinessReport, Section } from './business-report.schema.js';
import { listDefinitions } from './definitions.js';
import { NodeEconomicsService } from './node-economics.service.js';
import {
  type Comparison,
  countCalendarMonths,
  isListedByDay,
  mapComparison,
  MAX_DAYS_LISTED,
  parseReportPeriods,
  type PeriodRequest,
  type ReportPeriod,
} from './report-period.js';
import type { TimelineCache } from './timeline-cache.js';

export interface ReportRequest extends PeriodRequest {
  sections?: readonly Section[];
  fresh?: boolean;
}

const MAX_SERVICES_CHECKED = 100;

@Injectable()
export class BusinessReportService {
  private timelines: TimelineCache | undefined;

  constructor(
    private readonly shm: ShmClient,
    private readonly readModel: ReadModel,
    private readonly services: ServiceRepository,
    private readonly nodeEconomics: NodeEconomicsService,
  ) {}

  async buildReport(
    { sections = [], fresh, ...request }: ReportRequest,
    context: ReadContext,
  ): Promise<BusinessReport> {
    const periods = parseReportPeriods(request, await this.shm.resolveZone());
    addPeriodWarnings(periods.current, context);

    const [{ value: figures }, nodes] = await Promise.all([
      context.readSource(
        "the figures from SHM's records",
        this.readFigures(periods, sections, fresh, context),
      ),
      sections.includes('nodes') ? this.nodeEconomics.listNodes(periods.current, context) : undefined,
    ]);
    return {
      complete: context.degraded.length === 0,
      as_of: figures?.as_of ?? null,
      period: mapComparison(periods, ({ from, to }) => ({
        from: formatDateTime(from),
        to: formatDateTime(to),
      })),
      ...(figures?.value ?? withholdFigures(sections)),
      ...(nodes !== undefined && { nodes }),
      definitions: listDefinitions(sections),
    };
  }

  private async readFigures(
    periods: Comparison<ReportPeriod>,
    sections: readonly Section[],
    fresh: boolean | undefined,
    context: ReadContext,
  ): Promise<QueryResult<BusinessFigures>> {
    // Imported on first use, so that start-up does not load Kysely.
    const { computeFigures, countTwiceRefundedClients, TimelineCache } =
      await import('./business-figures.js');
    const timelines = (this.timelines ??= new TimelineCache());
    const tables: TableName[] = ['services', 'withdrawals', 'payments', 'tariffs'];
    if (sections.includes('referrers')) tables.push('clients');
    const options = { tables, fresh, periodEnd: periods.current.to };
    const { value, as_of } = await this.readModel.runQuery(options, context, async (database) => {
      const timeline = await timelines.getTimeline(database);
      return {
        figures: await computeFigures(database, timeline, periods, sections),
        missingServiceIds: timeline.missingServiceIds,
        twiceRefundedCount: await countTwiceRefundedClients(database, periods.current),
      };
    });

    await this.checkMissingServices(value.missingServiceIds, context);
    if (value.twiceRefundedCount > 0)
      context.addWarning(
        'refund_counted_twice',
        `${value.twiceRefundedCount} client(s) got a refund to the balance and then one through a pay system. If the second paid out the first, revenue is too low by that amount.`,
      );
    return { value: value.figures, as_of };
  }

  /**
   * Such a service is usually newer than the table. If SHM ignores filters instead, it has hidden every removed
   * service from the load, and this read fails.
   */
  private async checkMissingServices(ids: readonly number[], context: ReadContext): Promise<void> {
    const sampleIds = uniq(ids).slice(0, MAX_SERVICES_CHECKED);
    const services = await this.services.listByIds(sampleIds);
    const liveIds = services.filter(({ status }) => status !== 'REMOVED').map((each) => each.user_service_id);
    const [goneId] = difference(sampleIds, liveIds);
    if (goneId !== undefined)
      context.addWarning(
        'service_missing',
        `MRR and activeServices include a running charge of a service that no longer exists, such as user_service_id=${goneId}.`,
      );
  }
}

function addPeriodWarnings(period: ReportPeriod, context: ReadContext): void {
  if (isAfter(period.to, getCurrentTime()))
    context.addWarning(
      'period_unfinished',
      countCalendarMonths(period) === null
        ? 'The period has not ended, and is compared with a complete one.'
        : 'The period has not ended, so it is compared with the same elapsed part of the previous one.',
    );
  if (!isListedByDay(period))
    context.addWarning(
      'listed_by_month',
      `Revenue is listed by month for more than ${MAX_DAYS_LISTED} days.`,
    );
}

function withholdFigures(sections: readonly Section[]): BusinessFigures {
  const withheld = Object.fromEntries(sections.map((name) => [name, null]));
  return { revenue: null, mrr: null, clients: null, trials: null, activeServices: null, ...withheld };
}
