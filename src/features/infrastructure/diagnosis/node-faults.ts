import {
  WORKER_DOWN_MESSAGE,
  WORKER_DOWN_REMEDY,
} from '../../../remna/domain/connectivity/worker-health.service.js';

/** The summary of each fault, in repair order. */
export const NODE_FAULTS = {
  node_disabled: 'The node is disabled in the panel.',
  ip_blocked:
    "Hetzner has blocked the node's address for abuse. Reply to its abuse notice to have it unblocked.",
  address_unassigned: "The node's address belongs to the Hetzner project, and is assigned to no server.",
  server_off: "The node's server is off.",
  server_not_running: "The node's server is not running yet, or is being stopped, moved or rebuilt.",
  firewall_blocks_panel:
    "No rule of the server's Hetzner firewalls allows the port on which the panel reaches the node.",
  blocked_by_censor:
    'The node is unreachable from the censored network, and reachable from elsewhere. It needs a new address.',
  panel_worker_down: `${WORKER_DOWN_MESSAGE} ${WORKER_DOWN_REMEDY}`,
  xray_failed:
    "The node's agent responds, but Xray does not run, and a restart will not help. `node.error` has the cause: often another process has an inbound's port, or the config profile is invalid.",
  agent_outdated:
    "The node's agent responds, but is too old for the panel, and a restart will not help. Upgrade the agent (remnanode) on the server.",
  agent_unreachable:
    "The panel is not connected to the node's agent, and no check found the cause. `node.error` is the panel's last error. Check on the server that the agent (remnanode) is running, and read its log.",
  no_inbound: 'The node has no active inbound, so it serves nobody.',
  firewall_blocks_inbound:
    "No rule of the server's Hetzner firewalls allows a port that customers connect to.",
  firewall_blocks_outbound:
    "The server's Hetzner firewalls have outbound rules, and none allows TCP 443 to the internet, so customers connect and reach nothing.",
  no_enabled_host:
    "No enabled host on the node's inbounds points to it, so no subscription includes it. That is expected for a relay.",
  other_ip_blocked:
    'Hetzner has blocked another address of the server for abuse. Customers who use that address cannot connect.',
  host_address_mismatch:
    "No enabled host has the node's address, and nobody is online. Its hosts are either relays or a CDN, or do not work.",
  unreachable_everywhere:
    "The panel is connected to the node, but no probe reaches a port that customers use. Check the host's DNS record, Xray and the server's own firewall.",
  users_lost:
    'The node has lost most of its users, although probes from the censored network connect to it. Its protocol may be filtered after the TCP handshake, or its configuration may be broken.',
  probably_blocked:
    'The node has lost most of its users, and no check found a cause, so it is probably blocked. The only evidence is the online count: no probe has confirmed it.',
  traffic_limit_reached:
    'The node has used the traffic limit entered in the panel. The panel only notifies; the provider may throttle it or charge more.',
} as const;

export type NodeFault = keyof typeof NODE_FAULTS;

export function sortByRepairOrder(faults: NodeFault[]): NodeFault[] {
  return (Object.keys(NODE_FAULTS) as NodeFault[]).filter((fault) => faults.includes(fault));
}
