import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import {
  markPageable,
  markPersonal,
  PAGING,
  parseDateRange,
  type ReadContext,
  ToolError,
  toPaging,
} from '../../../toolkit/index.js';
import type { Page, PageRequest } from '../../../upstream/page.js';
import { PanelUserRepository } from '../../api/panel-user.repository.js';
import { TorrentReportRepository } from '../../api/torrent-report.repository.js';
import {
  TORRENT_REPORT,
  type TorrentReport,
  type TorrentStats,
  torrentStatsSchema,
} from '../../api/torrent-report.schema.js';
import { readHistoryPage } from '../history/history-page.js';
import { type CallerProfile, maskHostnames } from '../hostname-mask.js';
import { TORRENT_BLOCKER_STATE, TorrentBlockerService } from './torrent-blocker.service.js';

const RANKINGS = z.lazy(() => {
  const { stats, topUsers, topNodes } = torrentStatsSchema.shape;
  return z.object({
    stats: stats.extend({ topUsersCoversEveryone: z.boolean() }).nullable(),
    topUsers: z.array(topUsers.element.extend({ username: markPersonal(z.string()) })).nullable(),
    topNodes: topNodes.nullable(),
  });
});

export const TORRENT_SUMMARY = z.lazy(() =>
  z.object({
    plugin: TORRENT_BLOCKER_STATE,
    reportsForUser: z.number().nullable(),
    ...RANKINGS.unwrap().shape,
    reports: PAGING.unwrap()
      .extend({ returned: z.number(), data: markPageable(z.array(TORRENT_REPORT)) })
      .nullable(),
  }),
);

export type TorrentSummary = z.infer<typeof TORRENT_SUMMARY>;

export interface TorrentQuery extends PageRequest {
  user_id?: number;
  from?: string;
  to?: string;
  top_limit: number;
}

@Injectable()
export class TorrentReportService {
  constructor(
    private readonly reports: TorrentReportRepository,
    private readonly blocker: TorrentBlockerService,
    private readonly users: PanelUserRepository,
  ) {}

  async readSummary(
    context: ReadContext,
    query: TorrentQuery,
    profile: CallerProfile,
  ): Promise<TorrentSummary> {
    const [plugin, { value: page }, totals] = await Promise.all([
      this.blocker.readState(context),
      context.readSource('the reports', this.listReports(query)),
      context.customer ? undefined : context.readSource('totals and rankings', this.reports.getStats()),
    ]);
    if (plugin.torrentBlockerEnabled && totals?.value?.stats.reportsLast24Hours === 0)
      context.addWarning(
        'no_recent_torrent_reports',
        'The blocker is enabled and has reported nothing for 24 hours.',
      );

    return {
      plugin,
      reportsForUser: query.user_id === undefined ? null : (page?.total ?? null),
      ...buildRankings(context, totals?.value, query.top_limit, profile),
      reports: page
        ? {
            ...toPaging(page, query),
            returned: page.rows.length,
            data: page.rows.map((report) => maskReport(report, profile)),
          }
        : null,
    };
  }

  private async listReports({
    user_id,
    from,
    to,
    limit,
    offset,
  }: TorrentQuery): Promise<Page<TorrentReport>> {
    const dateRange = parseDateRange({ from, to }, 'UTC');
    const user = user_id === undefined ? undefined : await this.users.findById(user_id);
    if (user === null) throw new ToolError('not_found', `There is no such panel user: user_id=${user_id}`);
    return readHistoryPage<TorrentReport>(
      {
        listPage: (pageRequest) => this.reports.listPage(pageRequest, user),
        listSince: (sinceMs) => this.reports.listSince(sinceMs, user),
        getTimestamp: ({ createdAt }) => createdAt,
      },
      dateRange,
      { limit, offset },
    );
  }
}

function maskReport(report: TorrentReport, profile: CallerProfile): TorrentReport {
  const { nodeName, destination, inboundTag } = report;
  return {
    ...report,
    nodeName: maskHostnames(nodeName, profile),
    destination: maskHostnames(destination, profile),
    inboundTag: inboundTag && maskHostnames(inboundTag, profile),
  };
}

function buildRankings(
  context: ReadContext,
  totals: TorrentStats | undefined,
  limit: number,
  profile: CallerProfile,
): z.infer<typeof RANKINGS> {
  if (!totals) return { stats: null, topUsers: null, topNodes: null };
  const { stats } = totals;
  const [topUsers, topNodes] = [totals.topUsers.slice(0, limit), totals.topNodes.slice(0, limit)];
  const topUsersCoversEveryone = topUsers.length >= stats.distinctUsers;
  if (!topUsersCoversEveryone || topNodes.length < stats.distinctNodes)
    context.addWarning('top_list_truncated', `The rankings are truncated to top_limit=${limit}.`);
  return {
    stats: { ...stats, topUsersCoversEveryone },
    topUsers,
    topNodes: topNodes.map((node) => ({ ...node, name: maskHostnames(node.name, profile) })),
  };
}
