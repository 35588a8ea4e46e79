import { type Attempt, type VerificationResult, WRITE_OUTPUT, WriteTool } from '../../../plan/index.js';
import { Tool, ToolError } from '../../../toolkit/index.js';
import { NODE_WRITES, NodeRepository } from '../../api/node.repository.js';
import type { NodeChange } from '../../api/node.schema.js';
import { WRITE_ACCEPTED } from '../../domain/edits/field-edit.js';
import {
  draftDeletion,
  draftDisable,
  draftEnable,
  draftRestart,
  draftTrafficReset,
  type NodeDraft,
} from '../../domain/nodes/node-action-drafts.js';
import { findChangedNode, requireNode } from '../../domain/nodes/node-rules.js';
import { NodeSettingsService } from '../../domain/nodes/node-settings.service.js';
import { type NodeAttempt, verifyNodeChange } from '../../domain/nodes/node-verification.js';
import { NodeManageInput, parseNodeSettings } from './node-manage.input.js';

@Tool({
  name: 'node_manage',
  description:
    'Plan an action on a panel node. restart needs force_restart; create needs name, address, and like or profile and inbounds. Any update may restart it.',
  input: NodeManageInput,
  output: WRITE_OUTPUT,
  backends: ['remna'],
  toolset: 'fleet',
  access: 'rw',
})
export class NodeManageTool extends WriteTool<NodeManageInput, NodeChange, typeof WRITE_ACCEPTED> {
  readonly writes = Object.values(NODE_WRITES);

  constructor(
    private readonly nodes: NodeRepository,
    private readonly settings: NodeSettingsService,
  ) {
    super();
  }

  async draftChange(input: NodeManageInput): Promise<NodeDraft> {
    const { action, uuid = '', like, force_restart = false } = input;
    const requested = parseNodeSettings(input);
    const nodes = await this.nodes.listNodeRecords();
    if (action === 'create')
      return this.settings.draftCreation(requested, nodes, like ? requireNode(nodes, like) : undefined);
    const node = requireNode(nodes, uuid);
    return {
      enable: () => draftEnable(node),
      disable: () => draftDisable(node, nodes),
      delete: () => draftDeletion(node, nodes),
      restart: () => draftRestart(node, force_restart),
      reset_traffic: () => draftTrafficReset(node),
      update: () => this.settings.draftUpdate(node, requested, nodes),
    }[action]();
  }

  async performWrite({ change }: Attempt<NodeChange>): Promise<typeof WRITE_ACCEPTED> {
    await this.nodes.applyChange(change);
    return WRITE_ACCEPTED;
  }

  async verifyWrite(attempt: NodeAttempt): Promise<VerificationResult> {
    return verifyNodeChange(attempt, await this.nodes.listNodeRecords());
  }

  async draftUndo({ change }: NodeAttempt): Promise<NodeDraft> {
    const nodes = await this.nodes.listNodeRecords();
    const node = findChangedNode(change, nodes);
    if (!node)
      throw new ToolError(
        'target_not_found',
        `Node ${change.action === 'create' ? JSON.stringify(change.to.name) : change.uuid} no longer exists as the plan left it`,
      );
    if (change.action === 'update') return this.settings.draftUpdate(node, change.from, nodes);
    return change.action === 'disable' ? draftEnable(node) : draftDisable(node, nodes);
  }
}
