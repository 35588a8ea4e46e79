import { Injectable } from '@nestjs/common';
import { DAY_MS } from '../../../common/time.js';
import { TorrentReportRepository } from '../../../remna/api/torrent-report.repository.js';
import { TorrentBlockerService } from '../../../remna/domain/plugins/torrent-blocker.service.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { createAccountFinding, type Finding } from '../suspects/suspects.js';

export const TORRENT_LOOKBACK_DAYS = 30;

@Injectable()
export class TorrentDetector {
  constructor(
    private readonly reports: TorrentReportRepository,
    private readonly blocker: TorrentBlockerService,
  ) {}

  /** Most reports first. Null when there are none and no node is known to run the torrent blocker. */
  async findOffenders(context: ReadContext): Promise<Finding[] | null> {
    const { rows, complete } = await this.reports.listSince(Date.now() - TORRENT_LOOKBACK_DAYS * DAY_MS);
    if (rows.length === 0) return (await this.blocker.readState(context)).nodesWithBlocker ? [] : null;
    if (!complete)
      context.addWarning('lower_bound', `Only the newest ${rows.length} torrent reports were read.`);
    return [...Map.groupBy(rows, ({ userId }) => userId).values()]
      .toSorted((left, right) => right.length - left.length)
      .flatMap(([latest, ...earlier]) =>
        latest
          ? createAccountFinding(latest, {
              kind: 'torrent_reports',
              reports: earlier.length + 1,
              lastAt: latest.createdAt,
            })
          : [],
      );
  }
}
