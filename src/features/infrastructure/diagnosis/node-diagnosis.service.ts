import { Injectable } from '@nestjs/common';
import { isEqual, pick, uniqWith } from 'es-toolkit';
import { containsAddress, normalizeAddress } from '../../../common/addresses.js';
import { createExcerpt } from '../../../redaction/visible-text.js';
import { HostRepository } from '../../../remna/api/host.repository.js';
import { NodeRepository } from '../../../remna/api/node.repository.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { HostRouteService } from '../../../remna/domain/connectivity/host-route.service.js';
import { hasUnverifiedRoute, selectNodeRoutes } from '../../../remna/domain/connectivity/host-routes.js';
import { listUnchecked } from '../../../remna/domain/connectivity/optional-check.js';
import { RealityCompatibilityService } from '../../../remna/domain/connectivity/reality-compatibility.service.js';
import { WorkerHealthService } from '../../../remna/domain/connectivity/worker-health.service.js';
import { getNodeStatus } from '../../../remna/domain/nodes/node-rules.js';
import { Settings } from '../../../settings/settings.js';
import type { Read, ReadContext } from '../../../toolkit/index.js';
import { findNodeFaults, type NodeEvidence, warnOfPossibleCauses } from '../diagnosis/node-evidence.js';
import { NODE_FAULTS, type NodeFault } from '../diagnosis/node-faults.js';
import { suggestRepairCalls } from '../diagnosis/node-repairs.js';
import { type ServerCheck, ServerCheckService } from '../diagnosis/server-check.service.js';
import { addCustomerFaults, CustomerViewService } from '../reachability/customer-view.service.js';
import type { NodeCandidates, NodeDiagnosis } from './node-diagnosis.schema.js';

const MAX_CANDIDATES = 50;

/** Faults that cannot be the reason that a node is offline. */
const NON_DISCONNECTING_FAULTS = new Set<NodeFault>([
  'no_enabled_host',
  'traffic_limit_reached',
  'firewall_blocks_inbound',
  'firewall_blocks_outbound',
  'other_ip_blocked',
]);

const UNCHECKED_SERVER_REASONS = {
  not_configured: 'Hetzner is not configured',
  elsewhere: 'no server of this Hetzner project has its address, which is not a fault',
  name_unresolved: 'its host name could not be resolved',
  private_address: 'its address is private',
  several_servers: 'its host name resolves to several servers',
};

@Injectable()
export class NodeDiagnosisService {
  constructor(
    private readonly settings: Settings,

    private readonly nodes: NodeRepository,
    private readonly hostRepository: HostRepository,
    private readonly serverChecks: ServerCheckService,
    private readonly hostRoutes: HostRouteService,
    private readonly workerHealth: WorkerHealthService,
    private readonly customerViews: CustomerViewService,
    private readonly realityCompatibility: RealityCompatibilityService,
  ) {}

  /** `query` is a name, uuid or address. `canCreateFirewall` lets `next` propose a new firewall. */
  async diagnoseNode(
    query: string,
    canCreateFirewall: boolean,
    context: ReadContext,
  ): Promise<NodeDiagnosis | NodeCandidates> {
    const nodes = await this.nodes.listNodes();
    const matches = nodes.filter((each) => matchesNode(each, query));
    const [node] = matches;
    if (!node)
      return toCandidateResult(
        'no_such_node',
        'The panel has no node with that name, uuid or address.',
        nodes,
      );
    if (matches.length > 1)
      return toCandidateResult('ambiguous', 'Several nodes match. Call again with a uuid.', matches);

    const [hosts, worker, quota, checks] = await Promise.all([
      context.readSource("the node's hosts", this.hostRepository.listHosts()),
      this.workerHealth.readState(context),
      context.readSource('the traffic limit', this.nodes.getQuota(node.uuid)),
      this.settings.hasBackend('hetzner')
        ? context.readSource("the node's server", this.serverChecks.checkServers([node]))
        : undefined,
      this.realityCompatibility.warnOfRejectedApps(context, [node.uuid]),
    ]);
    const [check] = checks?.value ?? [];
    const routes =
      hosts.value && selectNodeRoutes(await this.hostRoutes.traceHosts(hosts.value, nodes), node);
    const evidence = {
      node,
      hosts: routes?.map(({ host }) => host),
      routes,
      worker,
      quota: quota.value,
      check,
    };
    const customerView = await this.customerViews.readView(node, nodes, routes, context);
    const complete = context.degraded.length === 0 && (!check?.server || check.firewalls !== null);
    const faults = addCustomerFaults(findNodeFaults(evidence, checks?.ok ?? true), customerView, complete);
    warnOfPossibleCauses(context, evidence);
    warnIfServerUnchecked(context, checks);

    return {
      ...deriveVerdict(node, faults, complete),
      findings: faults.length > 0 || complete ? faults : null,
      ...summarizeEvidence(evidence),
      ...customerView,
      unchecked: listUnchecked({
        host_addresses: hasUnverifiedRoute(routes),
        panel_worker: worker === 'unchecked',
      }),
      next: uniqWith(
        faults.flatMap((fault) => suggestRepairCalls(fault, evidence, canCreateFirewall)),
        isEqual,
      ),
    };
  }
}

export function matchesNode({ uuid, name, address }: PanelNode, text: string): boolean {
  const [nodeAddress, requestedAddress] = [normalizeAddress(address), normalizeAddress(text)];
  return (
    [uuid, name].some((each) => each.toLowerCase() === text.toLowerCase()) ||
    nodeAddress === requestedAddress ||
    containsAddress(nodeAddress, requestedAddress)
  );
}

function toCandidateResult(
  verdict: NodeCandidates['verdict'],
  summary: string,
  nodes: PanelNode[],
): NodeCandidates {
  const candidates = nodes.slice(0, MAX_CANDIDATES).map((node) => pick(node, ['uuid', 'name', 'address']));
  return { verdict, summary, total: nodes.length, candidates };
}

function deriveVerdict(
  node: PanelNode,
  [fault]: NodeFault[],
  complete: boolean,
): Pick<NodeDiagnosis, 'verdict' | 'summary'> {
  const isDownUnexplained = getNodeStatus(node) === 'offline' && !complete;
  if (fault && !(isDownUnexplained && NON_DISCONNECTING_FAULTS.has(fault)))
    return { verdict: fault, summary: NODE_FAULTS[fault] };
  const state = `The node is ${node.isConnected ? 'connected' : 'not connected'}`;
  return complete
    ? { verdict: 'ok', summary: `${state}, and no check found a fault.` }
    : { verdict: 'indeterminate', summary: `${state}, and not every cause could be checked.` };
}

function warnIfServerUnchecked(context: ReadContext, checks: Read<ServerCheck[]> | undefined): void {
  const [check] = checks?.value ?? [];
  const reason = !checks
    ? 'not_configured'
    : check?.hosting === 'elsewhere'
      ? 'elsewhere'
      : check?.unknownBecause;
  if (reason)
    context.addWarning(
      'server_not_checked',
      `The server's power, abuse blocks and firewalls were not checked: ${UNCHECKED_SERVER_REASONS[reason]}.`,
    );
}

function summarizeEvidence({
  node,
  hosts,
  quota,
  check,
}: NodeEvidence): Pick<NodeDiagnosis, 'node' | 'hosting' | 'server' | 'hosts' | 'traffic'> {
  return {
    node: {
      ...pick(node, ['uuid', 'name', 'address', 'port', 'countryCode', 'usersOnline', 'lastStatusChange']),
      status: getNodeStatus(node),
      error: node.lastStatusMessage && createExcerpt(node.lastStatusMessage),
    },
    hosting: check?.hosting ?? 'unknown',
    server: check?.server
      ? {
          ...pick(check.server, ['id', 'name', 'status']),
          matchedBy: check.source,
          blockedAddresses: check.blocked,
          firewalls: check.firewalls?.map((firewall) => pick(firewall, ['id', 'name'])) ?? null,
          ports: check.ports.map(({ inbound, ...port }) => ({
            for: inbound ? 'inbound' : 'panel',
            tag: inbound?.tag,
            ...port,
          })),
        }
      : null,
    hosts: hosts
      ? { total: hosts.length, enabled: hosts.filter(({ isDisabled }) => !isDisabled).length }
      : null,
    traffic: quota ?? null,
  };
}
