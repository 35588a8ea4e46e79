import type { HetznerState } from './hetzner/hetzner-state.js';
import type { Server } from './hetzner/project/records.js';
import type { PanelNode } from './remna/fleet/fleet-records.js';
import type { PanelState } from './remna/panel-state.js';

const NODE_AGENT_PORT = 2222;

/** A node on a simulated server is connected while the server runs the agent and the panel can reach it. */
export function linkNodesToServers(panel: PanelState, hetzner: HetznerState): void {
  /** The panel keeps trying to connect to these. */
  const waitingNodes = new Set<PanelNode>();

  const updateConnection = (node: PanelNode, server: Server | undefined): void => {
    const address = server && hetzner.findServerAddress(server, node.address);
    waitingNodes.delete(node);
    if (!server || !address || node.condition === 'disabled') return;
    const isBooting = hetzner.isBooting(server);
    if (isBooting) waitingNodes.add(node);
    const isConnected =
      !isBooting && hetzner.hasNodeAgent(server) && hetzner.isTcpReachable(server, address, NODE_AGENT_PORT);
    const condition = isConnected ? 'connected' : 'disconnected';
    if (condition !== node.condition) Object.assign(node, { condition, lastStatusChange: panel.clock.now() });
  };
  const connectNode = (node: PanelNode): void =>
    updateConnection(
      node,
      hetzner.servers.rows.find((server) => hetzner.findServerAddress(server, node.address)),
    );

  hetzner.onPowerChange = (server): void => {
    for (const node of panel.fleet.nodes)
      if (hetzner.findServerAddress(server, node.address)) updateConnection(node, server);
  };
  panel.onNodeConnectionAttempt = (node): void => {
    node.lastStatusChange = panel.clock.now();
    connectNode(node);
  };
  panel.onNodeListRead = (): void => [...waitingNodes].forEach(connectNode);
}
