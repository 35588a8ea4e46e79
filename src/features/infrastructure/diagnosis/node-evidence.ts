import { pickBy } from 'es-toolkit';
import type { Host } from '../../../remna/api/host.schema.js';
import type { NodeQuota } from '../../../remna/api/node.repository.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import {
  type HostRoute,
  isOnlyMismatched,
  selectDeadRoutes,
  warnOfMismatchedRoutes,
} from '../../../remna/domain/connectivity/host-routes.js';
import type { WorkerState } from '../../../remna/domain/connectivity/worker-health.service.js';
import { getNodeStatus, isNodeLive } from '../../../remna/domain/nodes/node-rules.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { type NodeFault, sortByRepairOrder } from './node-faults.js';
import type { CheckedPort, ServerCheck } from './server-check.service.js';

/** A field is undefined when its source was not read. */
export interface NodeEvidence {
  node: PanelNode;
  /** The hosts that lead to `node`, and their routes. */
  hosts: Host[] | undefined;
  routes: HostRoute[] | undefined;
  worker: WorkerState;
  quota: NodeQuota | undefined;
  check: ServerCheck | undefined;
}

/** Errors that only a responding agent reports. A host name with `xray` in it must not match. */
const XRAY_ERROR =
  /address already in use|Xray (Core|process)|Failed to start[: ]|SPAWN_ERROR|s6-svc|Failed to get system stats/i;
const OUTDATED_AGENT_ERROR = /Outdated version/;

export function findNodeFaults(evidence: NodeEvidence, isServerReadComplete: boolean): NodeFault[] {
  const { node, hosts, routes = [], worker, quota, check } = evidence;
  const serverFaults = check?.faults ?? [];
  const hasInbound = node.configProfile.activeInbounds.length > 0;
  const isDownUnexplained =
    getNodeStatus(node) === 'offline' && worker !== 'down' && serverFaults.length === 0;
  const hasXrayError = XRAY_ERROR.test(node.lastStatusMessage ?? '');
  const isAgentOutdated = OUTDATED_AGENT_ERROR.test(node.lastStatusMessage ?? '');
  const conditions: Partial<Record<NodeFault, boolean>> = {
    node_disabled: node.isDisabled,
    panel_worker_down: worker === 'down',
    xray_failed: isDownUnexplained && hasXrayError,
    agent_outdated: isDownUnexplained && isAgentOutdated,
    agent_unreachable: isDownUnexplained && !hasXrayError && !isAgentOutdated && isServerReadComplete,
    no_inbound: !hasInbound,
    firewall_blocks_inbound: listBlockedCustomerPorts(evidence).length > 0,
    firewall_blocks_outbound: check?.outbound === 'closed',
    host_address_mismatch: isNodeLive(node) && node.usersOnline === 0 && isOnlyMismatched(routes),
    no_enabled_host: hasInbound && hosts?.every(({ isDisabled }) => isDisabled),
    other_ip_blocked: Boolean(check?.blocked.length) && !serverFaults.includes('ip_blocked'),
    traffic_limit_reached: (quota?.usedBytes ?? 0) >= (quota?.limitBytes ?? Infinity),
  };
  return sortByRepairOrder([...serverFaults, ...(Object.keys(pickBy(conditions, Boolean)) as NodeFault[])]);
}

/** An inbound behind a proxy on the same server is closed on purpose, so only ports that a host uses count. */
export function listBlockedCustomerPorts({ hosts = [], check }: NodeEvidence): CheckedPort[] {
  const isUsedByHost = ({ port, inbound }: CheckedPort): boolean =>
    hosts.some(
      (host) =>
        !host.isDisabled && host.port === port && host.inbound.configProfileInboundUuid === inbound?.uuid,
    );
  return check?.ports.filter((port) => port.access === 'closed' && isUsedByHost(port)) ?? [];
}

/** The panel keeps offering a host whose nodes are all down. Node states are stale while its worker is down. */
export function listDeadHosts({ routes = [], worker }: NodeEvidence): Host[] {
  return worker === 'down' ? [] : selectDeadRoutes(routes).map(({ host }) => host);
}

/** Warns of conditions that may be the cause, but that the evidence cannot confirm. */
export function warnOfPossibleCauses(context: ReadContext, evidence: NodeEvidence): void {
  const { node, hosts, check } = evidence;
  const blockedPorts = listBlockedCustomerPorts(evidence);
  for (const checked of check?.ports ?? []) {
    const { protocol, port, inbound, access } = checked;
    if (access === 'some_sources' && (inbound || !node.isConnected))
      context.addWarning(
        'firewall_limits_sources',
        `Port ${port}/${protocol} is open to some sources only, which may or may not include ${inbound ? 'the customers' : 'the panel'}.`,
      );
    if (access === 'closed' && (inbound ? hosts && !blockedPorts.includes(checked) : node.isConnected))
      context.addWarning(
        'firewall_port_closed',
        inbound
          ? `Port ${port}/${protocol} is closed. No enabled host uses it, so it may be behind a proxy.`
          : `Port ${port}/${protocol} is closed, so the panel's next connection to the node may fail.`,
      );
  }
  if (check?.outbound === 'limited')
    context.addWarning(
      'firewall_limits_outbound',
      'Outbound firewall rules allow some ports or destinations only, so some sites, apps or DNS may not work.',
    );
  warnOfMismatchedRoutes(context, evidence.routes ?? []);
  const deadHostCount = listDeadHosts(evidence).length;
  if (deadHostCount > 0)
    context.addWarning(
      'dead_hosts_offered',
      `Enabled hosts that lead only to nodes that are down: ${deadHostCount}. They stay in subscriptions, and customers keep choosing them.`,
      'Disable them with host_edit until the node works again.',
    );
  const enabled = hosts?.filter(({ isDisabled }) => !isDisabled) ?? [];
  if (enabled.length > 0 && enabled.every(({ isHidden }) => isHidden))
    context.addWarning(
      'only_hidden_hosts',
      'All enabled hosts of the node are hidden, so customers get them only through a template that names them.',
    );
}
