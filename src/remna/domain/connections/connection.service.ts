import { Injectable } from '@nestjs/common';
import { orderBy } from 'es-toolkit';
import { MINUTE_MS } from '../../../common/time.js';
import { getAudience } from '../../../toolkit/audience.js';
import type { Caller } from '../../../toolkit/caller.js';
import { paginateRows, type ReadContext, toPaging } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import { ConnectionRepository, type JobOutcome, type JobProblem } from '../../api/connection.repository.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { ReachService } from '../access/reach.service.js';
import { maskHostnames } from '../hostname-mask.js';
import { getNodeStatus } from '../nodes/node-rules.js';
import { summarizeUser, TargetResolver, warnUnknownNode } from '../targets/target-resolver.js';
import { countAddresses, getLastSeenMs, toConnectionView } from './connection-views.js';
import type { NodeConnections, UserConnections } from './connection.schema.js';

/** Traffic within this interval contradicts an empty result. */
const RECENT_TRAFFIC_MS = 3 * MINUTE_MS;

const JOB_WARNINGS: Record<JobProblem, [code: string, message: string]> = {
  failed: ['connections_job_failed', 'The nodes could not be polled, so the connections are unknown.'],
  unfinished: ['connections_job_unfinished', 'The nodes did not respond before the timeout. Call again.'],
  mismatched: [
    'connections_result_not_ours',
    "The job's result belongs to another request and was discarded.",
  ],
};

@Injectable()
export class ConnectionService {
  constructor(
    private readonly targets: TargetResolver,
    private readonly connections: ConnectionRepository,
    private readonly reach: ReachService,
  ) {}

  async readUserConnections(context: ReadContext, id: number, caller: Caller): Promise<UserConnections> {
    const { found, user } = await this.targets.resolveUser(context, id);
    const emptyResult = {
      scope: 'user',
      found,
      verdict: 'indeterminate',
      user: summarizeUser(user),
      totals: null,
      connections: null,
    } as const;
    if (found === false) return { ...emptyResult, verdict: null, job: null };

    const [{ value: outcome }] = await Promise.all([
      context.readSource('connections', this.connections.pollUserConnections(id)),
      this.warnOfUnpolledNodes(context, id),
    ]);
    const nodes = unwrapJobResult(context, outcome)?.nodes;
    if (!outcome || !nodes) return { ...emptyResult, job: outcome?.job ?? null };
    if (nodes.length === 0 && outcome.polledNodeCount === 0) {
      context.addWarning(
        'connections_nodes_not_polled',
        'No node is connected to the panel, so none was polled.',
      );
      return { ...emptyResult, job: outcome.job };
    }

    if (nodes.length > 0) addAddressWarnings(context, caller);
    return {
      ...emptyResult,
      verdict: nodes.length > 0 ? 'connected' : classifyEmptyResult(context, user),
      totals: { nodes: nodes.length, ...countAddresses(nodes) },
      connections: orderBy(nodes, [getLastSeenMs], ['desc']).map((node) =>
        toConnectionView({ ...node, nodeName: maskHostnames(node.nodeName, caller.profile) }),
      ),
      job: outcome.job,
    };
  }

  async readNodeConnections(
    context: ReadContext,
    uuid: string,
    pageRequest: PageRequest,
    caller: Caller,
  ): Promise<NodeConnections> {
    const [{ ok, value: outcome }, node] = await Promise.all([
      context.readSource('connections', this.connections.pollNodeConnections(uuid)),
      this.targets.resolveNode(context, uuid, caller.profile),
    ]);
    if (outcome === null) warnUnknownNode(context, uuid);
    if (node?.isConnected === false)
      context.addWarning(
        'node_agent_down',
        'The panel has no connection to this node. It may still be serving users.',
      );

    const target = {
      scope: 'node',
      found: ok ? outcome !== null : null,
      node,
      job: outcome?.job ?? null,
    } as const;
    const users = unwrapJobResult(context, outcome)?.users;
    if (!users) return { ...target, totals: null, clients: null };

    if (users.length > 0) addAddressWarnings(context, caller);
    const page = paginateRows(
      orderBy(users, [({ ips }): number => ips.length, 'userId'], ['desc', 'asc']),
      pageRequest,
    );
    return {
      ...target,
      totals: {
        clients: users.length,
        returned: page.rows.length,
        limit: pageRequest.limit,
        ...countAddresses(users),
      },
      ...toPaging(page, pageRequest),
      clients: page.rows.map(toConnectionView),
    };
  }

  private async warnOfUnpolledNodes(context: ReadContext, id: number): Promise<void> {
    const { value: reach } = await context.readSource('which nodes were not polled', this.reach.getReach(id));
    const offlineCount = reach?.granted.filter((node) => getNodeStatus(node) === 'offline').length;
    if (offlineCount)
      context.addWarning(
        'connections_nodes_not_polled',
        `Nodes of the account that are offline and were not polled: ${offlineCount}.`,
      );
  }
}

function unwrapJobResult<Result>(
  context: ReadContext,
  outcome: JobOutcome<Result> | null | undefined,
): Result | undefined {
  if (outcome?.problem) context.addWarning(...JOB_WARNINGS[outcome.problem]);
  return outcome?.result;
}

/** The panel returns the same empty result when the user is offline and when every node fails. */
function classifyEmptyResult(context: ReadContext, user: PanelUser | null): 'not_seen' | 'indeterminate' {
  const onlineAt = user?.userTraffic.onlineAt;
  if (onlineAt && Date.now() - Date.parse(onlineAt) < RECENT_TRAFFIC_MS) {
    context.addWarning(
      'connections_contradict_traffic',
      'No node reported the account, but it had traffic in the last minutes. It has just disconnected, or its node did not respond.',
    );
    return 'indeterminate';
  }
  context.addWarning(
    'connections_empty_is_not_proof',
    'No node reported the account. The panel does not report node failures, so this does not prove that it is offline.',
  );
  return user ? 'not_seen' : 'indeterminate';
}

function addAddressWarnings(context: ReadContext, caller: Caller): void {
  context.addWarning(
    'connection_ip_is_what_the_node_saw',
    'An address can be a relay or a mobile network, so addresses do not count people or devices.',
  );
  if (!getAudience(caller).personal)
    context.addWarning('addresses_masked', 'The addresses are masked; their counts are not.');
}
