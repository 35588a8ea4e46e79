import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import {
  type NodeChange,
  type NodeGrant,
  nodeGrantSchema,
  type NodeReality,
  nodeRealitySchema,
  type NodeRecord,
  nodeRecordSchema,
  type PanelNode,
  panelNodeSchema,
} from './node.schema.js';
import { definePanelRoute } from './panel-route.js';
import { RemnaClient } from './remna.client.js';

const LIST_NODES = definePanelRoute('GET /api/nodes', z.array(panelNodeSchema));

const LIST_NODE_RECORDS = definePanelRoute('GET /api/nodes', z.array(nodeRecordSchema));
const LIST_REALITY_SETTINGS = definePanelRoute('GET /api/nodes', z.array(nodeRealitySchema));
const LIST_NODE_QUOTAS = definePanelRoute(
  'GET /api/nodes',
  z.array(
    nodeRecordSchema.pick({
      uuid: true,
      isTrafficTrackingActive: true,
      trafficLimitBytes: true,
      trafficUsedBytes: true,
    }),
  ),
);

const LIST_GRANTED_NODES = definePanelRoute(
  'GET /api/users/{id}/accessible-nodes',
  z.object({ activeNodes: z.array(nodeGrantSchema) }),
);

export const NODE_WRITES = {
  create: definePanelRoute('POST /api/nodes', z.unknown(), 'writes'),
  update: definePanelRoute('PATCH /api/nodes', z.unknown(), 'writes'),
  delete: definePanelRoute('DELETE /api/nodes/{uuid}', z.unknown(), 'writes'),
  enable: definePanelRoute('POST /api/nodes/{uuid}/actions/enable', z.unknown(), 'writes'),
  disable: definePanelRoute('POST /api/nodes/{uuid}/actions/disable', z.unknown(), 'writes'),
  restart: definePanelRoute('POST /api/nodes/{uuid}/actions/restart', z.unknown(), 'writes'),
  reset_traffic: definePanelRoute('POST /api/nodes/{uuid}/actions/reset-traffic', z.unknown(), 'writes'),
};

export type NodeAction = keyof typeof NODE_WRITES;

export interface NodeQuota {
  usedBytes: number | null;
  /** Absent if the node has no traffic limit. */
  limitBytes?: number;
}

@Injectable()
export class NodeRepository {
  constructor(private readonly remna: RemnaClient) {}

  listNodes(): Promise<PanelNode[]> {
    return this.remna.call(LIST_NODES);
  }

  /** With every editable setting. */
  listNodeRecords(): Promise<NodeRecord[]> {
    return this.remna.call(LIST_NODE_RECORDS);
  }

  listRealitySettings(): Promise<NodeReality[]> {
    return this.remna.call(LIST_REALITY_SETTINGS);
  }

  async getQuota(nodeUuid: string): Promise<NodeQuota> {
    const nodes = await this.remna.call(LIST_NODE_QUOTAS);
    const node = nodes.find(({ uuid }) => uuid === nodeUuid) ?? this.throwMissingNode();
    // Without tracking the counter is never reset, so it cannot be compared with a limit.
    const limitBytes = (node.isTrafficTrackingActive && node.trafficLimitBytes) || undefined;
    return { usedBytes: node.trafficUsedBytes, limitBytes };
  }

  async applyChange(change: NodeChange): Promise<void> {
    const params = change.action === 'create' ? undefined : { uuid: change.uuid };
    await this.remna.call(NODE_WRITES[change.action], { params, body: buildRequestBody(change) });
  }

  /** What the user's squads grant, whatever the user's status and the nodes' health. */
  async listGrantedNodes(userId: number): Promise<NodeGrant[]> {
    return (await this.remna.call(LIST_GRANTED_NODES, { params: { id: userId } })).activeNodes;
  }

  /** The node list has no total, so truncation is detected only when another route references a missing node. */
  throwMissingNode(): never {
    throw this.remna.createError(
      LIST_NODES,
      'incomplete',
      'the list lacks a node that another route references',
    );
  }
}

function buildRequestBody(change: NodeChange): object | undefined {
  if (change.action === 'create') return { ...change.to, activePluginUuid: change.pluginUuid };
  if (change.action === 'update') return { uuid: change.uuid, ...change.to };
  return change.action === 'restart' ? { forceRestart: change.forceRestart } : undefined;
}
