import type { PanelNode } from './fleet-records.js';

export function recordNodeCommand(node: PanelNode, name: NonNullable<PanelNode['commands']>[number]): void {
  node.commands = [...(node.commands ?? []), name];
}

/** A node without inbounds is disabled instead. A node with a loopback address never connects. */
export function startNode(node: PanelNode, forced = false): void {
  if (node.inboundUuids.length === 0) return stopNode(node);
  recordNodeCommand(node, forced ? 'forced start' : 'start');
  if (node.condition === 'disabled')
    node.condition = node.address.startsWith('127.') ? 'disconnected' : 'connected';
}

export function stopNode(node: PanelNode): void {
  if (node.inboundUuids.length === 0) node.profileUuid = null;
  node.condition = 'disabled';
  recordNodeCommand(node, 'stop');
}
