import { Injectable } from '@nestjs/common';
import type { SegmentMember } from '../../jobs/segment-source.js';
import { ServiceRepository } from '../../shm/api/service.repository.js';
import { type ReadContext, ToolError } from '../../toolkit/index.js';
import { SegmentRepository } from '../segments/segment.repository.js';
import { FilterEvaluator } from '../segments/selection/filter-evaluator.js';
import { LiveMemberResolver } from '../segments/selection/live-member-resolver.js';
import type { Selection } from '../segments/selection/selection.js';
import { NodeUsageService, type NodeUsers } from '../segments/sources/node-usage.service.js';
import type { OutagePeriod } from './outage-period.js';

/** A node that is down records no traffic, so its customers are found from one daily cycle before the outage too. */
export const LOOKBACK_HOURS = 24;

export interface AffectedServices {
  node: NodeUsers['node'];
  segmentId: string;
  /** What the selection rests on, for the plan. */
  usage: object;
}

/** Stores as a segment the billed services whose accounts used a node during an outage, or just before it. */
@Injectable()
export class AffectedServiceFinder {
  /** They are read within the call. Beyond this the read model is used, whose first load can take several calls. */
  maxLiveAccounts = 6000;

  constructor(
    private readonly nodeUsage: NodeUsageService,
    private readonly filters: FilterEvaluator,
    private readonly liveMembers: LiveMemberResolver,
    private readonly services: ServiceRepository,
    private readonly segments: SegmentRepository,
  ) {}

  async findServices(
    nameOrUuid: string,
    { from, to }: OutagePeriod,
    context: ReadContext,
  ): Promise<AffectedServices> {
    const usedFrom = from.subtract({ hours: LOOKBACK_HOURS });
    const nodeUsers = await this.nodeUsage.findNodeUsers({
      node: nameOrUuid,
      from: usedFrom,
      to,
    });
    const { node, users, precision } = nodeUsers;
    const { first_utc_day, last_utc_day, days_without_traffic, extra_hours } = precision;
    if (users.length === 0)
      throw new ToolError(
        'no_change',
        `The panel records no traffic on node=${JSON.stringify(node.name)} from ${first_utc_day} to ${last_utc_day} (UTC)`,
        { remedy: 'If the outage began earlier, set from to its start.' },
      );

    const { members, asOf } = await this.resolveAccounts(nodeUsers, context);
    const owned = members.filter(({ user_service_id }) => user_service_id !== null);
    const { segment_id } = await this.segments.saveSegment(await this.replaceUnbilledChildren(owned), {
      filter: { used_node: node.name, used_from: first_utc_day, used_to: last_utc_day },
      as_of: asOf,
    });
    return {
      node,
      segmentId: segment_id,
      usage: {
        accounts: users.length,
        accounts_without_service:
          users.length - new Set(owned.map(({ remna_user_id }) => remna_user_id)).size,
        first_utc_day,
        last_utc_day,
        hours_outside_outage: extra_hours + LOOKBACK_HOURS,
        days_without_traffic,
        note: `The panel records whole UTC days, so it cannot tell who tried to connect during the outage. Any traffic on these days counts; they begin at least ${LOOKBACK_HOURS} hours before it.`,
      },
    };
  }

  private async resolveAccounts(nodeUsers: NodeUsers, context: ReadContext): Promise<Selection> {
    const filter = { remna_user_ids: nodeUsers.users.map(({ userId }) => userId) };
    if (nodeUsers.users.length <= this.maxLiveAccounts)
      return this.liveMembers.resolveMembers(filter, await this.nodeUsage.listUsernames(nodeUsers));
    const selection = await this.filters.evaluateFilter(filter, false, context);
    // An account that has usage exists, so the read model is out of date if it lacks one.
    return selection.unknownIds.remna_user_ids.length === 0
      ? selection
      : this.filters.evaluateFilter(filter, true, context);
  }

  /** A child without a withdrawal is paid for through its parent, which is then the affected service. */
  private async replaceUnbilledChildren(members: SegmentMember[]): Promise<SegmentMember[]> {
    const membersById = new Map(members.map((member) => [member.user_service_id ?? 0, member]));
    const visitedIds = new Set(membersById.keys());
    for (let ids = [...visitedIds]; ids.length > 0;) {
      const services = await this.services.listBillingByIds(ids);
      ids = [];
      for (const { user_service_id, parent, withdraw_id } of services) {
        const member = membersById.get(user_service_id);
        if (!member || !parent || withdraw_id) continue;
        membersById.delete(user_service_id);
        if (visitedIds.has(parent)) continue;
        visitedIds.add(parent);
        membersById.set(parent, { ...member, user_service_id: parent });
        ids.push(parent);
      }
    }
    return [...membersById.values()];
  }
}
