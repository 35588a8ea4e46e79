import { Injectable } from '@nestjs/common';
import { orderBy, sum, sumBy, uniq } from 'es-toolkit';
import { paginateRows, type ReadContext, toPaging } from '../../../toolkit/index.js';
import { mapNotFoundToNull } from '../../../upstream/upstream-error.js';
import { BandwidthRepository, type DayRange } from '../../api/bandwidth.repository.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { PanelSystemRepository } from '../../api/system.repository.js';
import { checkTrafficRecording } from '../history/recording.js';
import { type CallerProfile, maskHostnames } from '../hostname-mask.js';
import { summarizeUser, TargetResolver, warnUnknownNode } from '../targets/target-resolver.js';
import { resolveDayRange, type TrafficQuery } from './traffic-query.js';
import type { NodeTraffic, SquadTraffic, TrafficReport, UserTraffic } from './traffic-report.schema.js';

@Injectable()
export class TrafficReportService {
  constructor(
    private readonly targets: TargetResolver,
    private readonly bandwidth: BandwidthRepository,
    private readonly system: PanelSystemRepository,
  ) {}

  async readReport(
    context: ReadContext,
    query: TrafficQuery,
    profile: CallerProfile,
  ): Promise<TrafficReport> {
    const { days, ...range } = resolveDayRange(query);
    const [report, recordedByPanel] = await Promise.all([
      this.readTargetTraffic(context, query, range, profile),
      checkTrafficRecording(context, this.system),
    ]);
    context.addWarning(
      'traffic_window_is_not_lifetime',
      'These days only: not the counter that a traffic limit applies to.',
    );
    return { ...report, window: { ...range, days }, recordedByPanel };
  }

  private readTargetTraffic(
    context: ReadContext,
    query: TrafficQuery,
    range: DayRange,
    profile: CallerProfile,
  ): Promise<UserTraffic | SquadTraffic | NodeTraffic> {
    if (query.user_id) return this.readUserTraffic(context, query.user_id, range, profile);
    if (query.squad_uuid) return this.readSquadTraffic(context, query.squad_uuid, range, query);
    return this.readNodeTraffic(context, query, range, profile);
  }

  private async readUserTraffic(
    context: ReadContext,
    id: number,
    range: DayRange,
    profile: CallerProfile,
  ): Promise<UserTraffic> {
    const [{ found, user }, { value }] = await Promise.all([
      this.targets.resolveUser(context, id),
      context.readSource('traffic', this.bandwidth.getUserUsage(id, range)),
    ]);
    // The panel returns zeros for an unknown user too, so they are reported only if the account exists.
    const usage = found || value?.byNode.length ? value : undefined;
    return {
      scope: 'user',
      found,
      user: summarizeUser(user),
      totalBytes: usage ? sum(usage.daily) : null,
      nodes: usage?.byNode.length ?? null,
      days: usage?.days ?? null,
      daily: usage?.daily ?? null,
      byNode: usage?.byNode.map((node) => ({ ...node, name: maskHostnames(node.name, profile) })) ?? null,
      bySquad: user && (await this.readTrafficBySquad(context, user, range, profile)),
    };
  }

  private async readSquadTraffic(
    context: ReadContext,
    uuid: string,
    range: DayRange,
    query: TrafficQuery,
  ): Promise<SquadTraffic> {
    const minBytes = query.min_bytes ?? 0;
    const { ok, value: usage } = await context.readSource(
      'traffic',
      mapNotFoundToNull(this.bandwidth.getSquadUsage(uuid, range, minBytes)),
    );
    const target = { scope: 'squad', found: ok ? usage !== null : null, squad: { uuid } } as const;
    if (usage === null)
      context.addWarning('squad_not_in_panel', `There is no such internal squad: squad_uuid=${uuid}.`);
    if (usage?.complete === false)
      context.addWarning(
        'squad_usage_too_large',
        `More than ${usage.users.length} members have traffic, too many to rank. Filter them with min_bytes.`,
      );
    if (!usage?.complete) return { ...target, totals: null, users: null };

    const page = paginateRows(orderBy(usage.users, ['totalBytes'], ['desc']), query);
    const totals = { totalBytes: sumBytes(usage.users), users: page.total, minBytes };
    return { ...target, totals, ...toPaging(page, query), users: page.rows };
  }

  private async readNodeTraffic(
    context: ReadContext,
    { node_uuid: uuid = '', limit, offset }: TrafficQuery,
    range: DayRange,
    profile: CallerProfile,
  ): Promise<NodeTraffic> {
    const end = offset + limit;
    // The ranking has no total, so one extra row is requested to detect a next page.
    const [{ ok, value: usage }, node] = await Promise.all([
      context.readSource('traffic', mapNotFoundToNull(this.bandwidth.getNodeUsage(uuid, range, end + 1))),
      this.targets.resolveNode(context, uuid, profile),
    ]);
    const target = { scope: 'node', found: ok ? usage !== null : null, node } as const;
    if (usage === null) warnUnknownNode(context, uuid);
    if (!usage) return { ...target, totals: null, days: null, daily: null, users: null };

    const hasMore = usage.users.length > end;
    if (hasMore)
      context.addWarning(
        'bandwidth_top_n',
        'Only the top users are listed; totalBytes and daily cover all users.',
      );
    return {
      ...target,
      totals: { totalBytes: sum(usage.daily), users: hasMore ? null : usage.users.length },
      days: usage.days,
      daily: usage.daily,
      limit,
      offset,
      next_offset: hasMore ? end : null,
      users: usage.users.slice(offset, end),
    };
  }

  private async readTrafficBySquad(
    context: ReadContext,
    user: PanelUser,
    range: DayRange,
    profile: CallerProfile,
  ): Promise<UserTraffic['bySquad']> {
    const reads = user.activeInternalSquads.map(async (squad) => {
      const days = await this.bandwidth.getUserSquadUsage(user.id, squad.uuid, range);
      const daily = days.map(({ date, nodes }) => ({ date, totalBytes: sumBytes(nodes) }));
      const nodeUuids = uniq(days.flatMap(({ nodes }) => nodes.map(({ uuid }) => uuid)));
      return {
        ...squad,
        name: maskHostnames(squad.name, profile),
        totalBytes: sumBytes(daily),
        nodeUuids,
        daily,
      };
    });
    const { value: squads } = await context.readSource('traffic by squad', Promise.all(reads));

    const allNodeUuids = squads?.flatMap(({ nodeUuids }) => nodeUuids) ?? [];
    if (new Set(allNodeUuids).size < allNodeUuids.length)
      context.addWarning(
        'squad_totals_overlap',
        'Traffic on a node that several squads grant counts for each. Do not sum bySquad.',
      );
    return squads ?? null;
  }
}

function sumBytes(rows: readonly { totalBytes: number }[]): number {
  return sumBy(rows, ({ totalBytes }) => totalBytes);
}
