import { uniqBy } from 'es-toolkit';
import type { NextCall } from '../../../toolkit/index.js';
import { listOutboundRules, type Port } from './firewall-access.js';
import { listBlockedCustomerPorts, type NodeEvidence } from './node-evidence.js';
import type { NodeFault } from './node-faults.js';

/** The call that plans a repair of `fault`, followed by calls that give more detail. */
export function suggestRepairCalls(
  fault: NodeFault,
  evidence: NodeEvidence,
  canCreateFirewall: boolean,
): NextCall[] {
  const { node, hosts = [], check } = evidence;
  const [uuid, id] = [node.uuid, check?.server?.id];
  const getServerCall = createCall('hcloud_get_server', { id }, 'See the server');
  const infraMapCall = createCall('infra_map', {}, 'See which hosts and squads lead to which node');
  const suggestOpeningPorts = (ports: Port[], why: string): NextCall[] => [
    ...(canCreateFirewall ? [createCall('hcloud_raw_request', buildFirewallRequest(ports, id), why)] : []),
    createCall(
      'hcloud_raw_request',
      { method: 'GET', path: `/firewalls/${check?.firewalls?.[0]?.id}` },
      'See the rules',
    ),
  ];
  switch (fault) {
    case 'node_disabled':
      return [createCall('node_manage', { action: 'enable', uuid }, 'Only if it is meant to serve again')];
    case 'server_off':
      return [createCall('hcloud_server_power', { id, op: 'poweron' }, 'Start the server'), getServerCall];
    case 'server_not_running':
      return [getServerCall];
    case 'ip_blocked':
    case 'other_ip_blocked':
      return [createCall('abuse_report', {}, 'Find who caused the complaint'), getServerCall];
    case 'address_unassigned':
      return [
        createCall('hcloud_find_operation', { query: 'assign ip' }, 'Assign the address to its server'),
      ];
    case 'firewall_blocks_panel':
      return suggestOpeningPorts(
        check?.ports.filter(({ inbound }) => !inbound) ?? [],
        "Open the port with one more firewall; first narrow source_ips to the panel's address",
      );
    case 'firewall_blocks_inbound':
      return suggestOpeningPorts(listBlockedCustomerPorts(evidence), 'Open the ports with one more firewall');
    case 'firewall_blocks_outbound':
      return (check?.firewalls ?? [])
        .filter((firewall) => listOutboundRules([firewall]).length > 0)
        .map((firewall) =>
          createCall(
            'hcloud_raw_request',
            { method: 'GET', path: `/firewalls/${firewall.id}` },
            'See the outbound rules',
          ),
        );
    case 'blocked_by_censor':
      return [createCall('node_replace', { node: uuid, mode: 'ip' }, 'Give the node a new address')];
    case 'unreachable_everywhere':
    case 'users_lost':
    case 'probably_blocked':
      return [createCall('node_config_audit', {}, 'Rule out a fault in the configuration')];
    case 'panel_worker_down':
    case 'agent_outdated':
      return [];
    case 'xray_failed':
      return [createCall('node_config_audit', {}, "Check the node's config profile")];
    case 'agent_unreachable':
      return [
        createCall(
          'node_manage',
          { action: 'restart', uuid, force_restart: false },
          'Have the panel connect again; if it cannot, check the agent on the server',
        ),
      ];
    case 'no_enabled_host':
      return [
        ...hosts
          .slice(0, 1)
          .map((host) => createCall('host_edit', { uuid: host.uuid, is_disabled: false }, 'Enable its host')),
        infraMapCall,
      ];
    case 'no_inbound':
    case 'host_address_mismatch':
      return [infraMapCall];
    case 'traffic_limit_reached':
      return [createCall('infra_costs', {}, 'See what the node and its traffic cost')];
  }
}

/** Firewall rules are additive, and an existing firewall may apply to other servers, so the repair creates one. */
function buildFirewallRequest(closedPorts: Port[], id: number | undefined): NextCall['arguments'] {
  const ports = uniqBy(closedPorts, ({ protocol, port }) => `${protocol}${port}`);
  const body = {
    name: `server-${id}-open-${ports.map(({ port }) => port).join('-')}`,
    rules: ports.map(({ protocol, port }) => ({
      direction: 'in',
      protocol,
      port: String(port),
      source_ips: ['0.0.0.0/0', '::/0'],
    })),
    apply_to: [{ type: 'server', server: { id } }],
  };
  return { method: 'POST', path: '/firewalls', body };
}

function createCall(tool: string, args: NextCall['arguments'], why: string): NextCall {
  return { tool, arguments: args, why };
}
