import { ToolError } from '../../../toolkit/index.js';
import {
  type NodeChange,
  type NodeRecord,
  type NodeSettings,
  type PanelNode,
  scalarSettingsSchema,
} from '../../api/node.schema.js';

export function isNodeLive({ isConnected, isDisabled }: PanelNode): boolean {
  return isConnected && !isDisabled;
}

export function getNodeStatus(node: PanelNode): 'online' | 'offline' | 'disabled' {
  if (node.isDisabled) return 'disabled';
  return node.isConnected ? 'online' : 'offline';
}

export function isServingInbound({ configProfile }: PanelNode, inboundUuid: string | null): boolean {
  return configProfile.activeInbounds.some(({ uuid }) => uuid === inboundUuid);
}

export function getNodeSettings(node: NodeRecord): NodeSettings {
  const { activeConfigProfileUuid, activeInbounds } = node.configProfile;
  return {
    ...scalarSettingsSchema.parse(node),
    configProfile: {
      activeConfigProfileUuid,
      activeInbounds: activeInbounds.map(({ uuid }) => uuid).toSorted(),
    },
  };
}

export function requireNode(nodes: NodeRecord[], uuid: string): NodeRecord {
  const node = nodes.find((candidate) => candidate.uuid === uuid);
  if (!node) throw new ToolError('target_not_found', `There is no such node: ${uuid}`);
  return node;
}

/** A created node is matched by name and address, which were unique when it was planned. */
export function findChangedNode(change: NodeChange, nodes: NodeRecord[]): NodeRecord | undefined {
  return change.action === 'create'
    ? nodes.find(({ name, address }) => name === change.to.name && address === change.to.address)
    : nodes.find(({ uuid }) => uuid === change.uuid);
}
