import { Injectable } from '@nestjs/common';
import { sumBy, uniq } from 'es-toolkit';
import { formatDateTime, getCurrentTime, isAfter } from '../../../common/time.js';
import {
  type DateRange,
  parseDateRange,
  type ReadContext,
  toListing,
  ToolError,
} from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import {
  HOURLY_WINDOW_HOURS,
  MAX_REQUESTS_PER_USER,
  type SubscriptionRequest,
  SubscriptionRequestRepository,
} from '../../api/subscription-request.repository.js';
import { PanelSystemRepository } from '../../api/system.repository.js';
import { findHistoryPage, type PagedHistory } from '../history/history-page.js';
import { checkRequestRecording } from '../history/recording.js';
import type { PanelActivity } from './panel-activity.schema.js';

export interface PanelActivityQuery extends PageRequest {
  from?: string;
  to?: string;
  days: number;
  top_routes: number;
  include_requests: boolean;
}

const MAX_APPS = 20;
/** The minimum number of requests from which to draw a conclusion about the response rules. */
const MIN_RULE_SAMPLE_SIZE = 10;

@Injectable()
export class PanelActivityService {
  constructor(
    private readonly system: PanelSystemRepository,
    private readonly requests: SubscriptionRequestRepository,
  ) {}

  async readActivity(context: ReadContext, query: PanelActivityQuery): Promise<PanelActivity> {
    const { limit, offset, top_routes, include_requests } = query;
    const digestRange = resolveDigestRange(query);
    const [recap, digest, http, requests] = await Promise.all([
      context.readSource('the totals', this.system.getRecap()),
      context.readSource('the figures of the period', this.system.getDigest(digestRange)),
      this.readRouteCounts(context, top_routes),
      include_requests ? this.readRequests(context, parseDateRange(query, 'utc'), { limit, offset }) : null,
    ]);
    context.addWarning(
      'stats_windows_differ',
      `digest covers the period, requests.window covers from and to, and recap covers all time and this month. Only the last ${MAX_REQUESTS_PER_USER} requests of each user are kept.`,
    );
    return {
      recap: recap.value ?? null,
      digest: digest.ok ? { window: digestRange, ...digest.value } : null,
      http,
      requests,
    };
  }

  private async readRouteCounts(context: ReadContext, limit: number): Promise<PanelActivity['http']> {
    const { value: counts } = await context.readSource('API route counts', this.system.getRouteCounts());
    if (!counts) return null;
    context.addWarning(
      'http_stats_period_unstated',
      'The panel does not report when it started counting API calls, so no rate can be derived.',
    );
    return {
      declared_total: counts.total,
      routeCount: counts.routes.length,
      routes: counts.routes.slice(0, limit),
    };
  }

  private async readRequests(
    context: ReadContext,
    dateRange: DateRange,
    pageRequest: PageRequest,
  ): Promise<PanelActivity['requests']> {
    const history: PagedHistory<SubscriptionRequest> = {
      listPage: (request) => this.requests.listPage(request),
      listSince: (sinceMs) => this.requests.listSince(sinceMs),
      getTimestamp: ({ requestAt }) => requestAt,
    };
    const [{ value: stats }, { value: page }, isRecorded] = await Promise.all([
      context.readSource('request totals', this.requests.getStats()),
      context.readSource('the latest requests', findHistoryPage(history, dateRange, pageRequest)),
      checkRequestRecording(context, this.system),
    ]);
    if (page === null)
      context.addWarning(
        'requests_period_too_far_back',
        'The period has too many requests to list. Pass a later from, or no dates.',
      );
    if (page && hasSingleMatchedRule(page.rows))
      context.addWarning(
        'srr_single_rule_matched',
        'Different apps in the listed requests all matched one response rule. If they need different formats, check the order of the rules.',
      );

    return {
      recordedByPanel: isRecorded,
      appCount: stats?.byParsedApp.length ?? null,
      byApp: stats?.byParsedApp.slice(0, MAX_APPS) ?? null,
      hourlyWindowHours: HOURLY_WINDOW_HOURS,
      hourlyTotal: stats ? sumBy(stats.hourlyRequestStats, ({ requestCount }) => requestCount) : null,
      window: page ? toListing(page, pageRequest) : null,
    };
  }
}

function resolveDigestRange(query: PanelActivityQuery): { start: string; end: string } {
  const { to = getCurrentTime(), from = to.subtract({ days: query.days }) } = parseDateRange(query, 'utc');
  if (isAfter(from, to)) throw new ToolError('invalid_input', `from=${query.from} is in the future`);
  return { start: formatDateTime(from), end: formatDateTime(to) };
}

function hasSingleMatchedRule(requests: SubscriptionRequest[]): boolean {
  const rules = uniq(requests.map(({ srrRuleName }) => srrRuleName));
  const apps = uniq(requests.map(({ userAgent }) => userAgent?.split('/')[0]));
  return (
    requests.length >= MIN_RULE_SAMPLE_SIZE && apps.length > 1 && rules.length === 1 && rules[0] !== null
  );
}
