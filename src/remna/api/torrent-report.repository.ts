import { Injectable } from '@nestjs/common';
import type { Page, PageRequest } from '../../upstream/page.js';
import { definePanelRoute } from './panel-route.js';
import type { PanelUser } from './panel-user.schema.js';
import { readRecentRows, type RecentRows } from './recent-rows.js';
import { createPageSchema, RemnaClient } from './remna.client.js';
import {
  type TorrentReport,
  torrentReportSchema,
  type TorrentStats,
  torrentStatsSchema,
} from './torrent-report.schema.js';

const LIST_REPORTS = definePanelRoute(
  'GET /api/node-plugins/torrent-blocker',
  createPageSchema('records', torrentReportSchema),
);
const GET_STATS = definePanelRoute('GET /api/node-plugins/torrent-blocker/stats', torrentStatsSchema);
export type ReportedUser = Pick<PanelUser, 'id' | 'username'>;

/** Reports from the nodes' torrent blocker. */
@Injectable()
export class TorrentReportRepository {
  constructor(private readonly remna: RemnaClient) {}

  /** Newest first. Filters by username, since the id filter matches substrings. */
  listPage(pageRequest: PageRequest, user?: ReportedUser): Promise<Page<TorrentReport>> {
    const query = user && {
      filters: JSON.stringify([{ id: 'user.username', value: user.username }]),
      filterModes: JSON.stringify({ 'user.username': 'equals' }),
    };
    return this.remna.listPage(LIST_REPORTS, {
      ...pageRequest,
      query,
      getRowId: ({ id }) => id,
      matchesFilter: ({ userId }) => !user || userId === user.id,
    });
  }

  listSince(sinceMs: number, user?: ReportedUser): Promise<RecentRows<TorrentReport>> {
    return readRecentRows<TorrentReport>(
      {
        listPage: (pageRequest) => this.listPage(pageRequest, user),
        getRowId: ({ id }) => id,
        getTimestamp: ({ createdAt }) => createdAt,
      },
      sinceMs,
    );
  }

  /** All-time figures. The panel limits each ranking to 150 rows. */
  getStats(): Promise<TorrentStats> {
    return this.remna.call(GET_STATS);
  }
}
