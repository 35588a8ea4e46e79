import type { Draft } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import type { NodeChange, NodeRecord } from '../../api/node.schema.js';
import { compactMessages, NODES_LOCK } from '../edits/field-edit.js';
import { classifyCounterReset, declareNodeEffects } from './node-effects.js';
import { getNodeSettings, isNodeLive, isServingInbound } from './node-rules.js';

/** The panel's worker deletes a node, after it has tried to stop it. */
const DELETION_QUEUE_MS = 10_000;

export type NodeDraft = Draft<NodeChange>;

/** The fields common to all drafts for `node`. `before` excludes the traffic and user counters. */
export function createBaseDraft(node: NodeRecord): Pick<NodeDraft, 'target' | 'locks' | 'before'> {
  return {
    target: { system: 'remna', id: node.uuid },
    locks: [NODES_LOCK],
    before: { uuid: node.uuid, isDisabled: node.isDisabled, ...getNodeSettings(node) },
  };
}

export function hasInbounds({ configProfile }: NodeRecord): boolean {
  return configProfile.activeConfigProfileUuid !== null && configProfile.activeInbounds.length > 0;
}

export function describeRestart(node: NodeRecord, isForced: boolean): string {
  if (!isNodeLive(node))
    return 'The node is not connected. The panel tries to start it, and accepts the request even if that fails.';
  const disconnection = `dropping every connection (${node.usersOnline} users online now)`;
  return isForced
    ? `Xray is restarted by force, ${disconnection}.`
    : `The node is sent a start request. If its config or users differ from the panel's, Xray restarts, ${disconnection}.`;
}

export function draftEnable(node: NodeRecord): NodeDraft {
  if (!node.isDisabled) throw new ToolError('no_change', `Node ${node.uuid} is already enabled`);
  assertHasInbounds(node);
  return {
    ...createBaseDraft(node),
    ...declareNodeEffects(node),
    after: { isDisabled: false },
    sideEffects: [
      'The panel starts the node and sends it its users. It may still fail to connect: check server_status afterwards.',
    ],
    undo: { possible: true, note: 'Undoing disables it again, unless it is then the last live node.' },
    change: { action: 'enable', uuid: node.uuid },
  };
}

export function draftDisable(node: NodeRecord, nodes: NodeRecord[]): NodeDraft {
  if (node.isDisabled) throw new ToolError('no_change', `Node ${node.uuid} is already disabled`);
  const otherLiveNodes = requireOtherLiveNodes(node, nodes);
  const inboundsLeftUnserved = node.configProfile.activeInbounds
    .filter(({ uuid }) => !otherLiveNodes.some((other) => isServingInbound(other, uuid)))
    .map(({ uuid }) => uuid)
    .toSorted();
  const baseDraft = createBaseDraft(node);
  return {
    ...baseDraft,
    after: { isDisabled: true },
    preconditions: { ...baseDraft.before, isLastLive: false, inboundsLeftUnserved },
    sideEffects: compactMessages(
      isNodeLive(node)
        ? `Xray stops, and its users are disconnected (${node.usersOnline} online now).`
        : 'The panel has no connection to the node, so Xray may keep running there. If the stop reaches it, its users are disconnected.',
      inboundsLeftUnserved.length > 0 &&
        `No other live node serves inbound ${inboundsLeftUnserved.join(', ')}.`,
      'Hosts that point to it stay in subscriptions until host_edit disables them.',
    ),
    undo: hasInbounds(node)
      ? { possible: true, note: 'Undoing enables it again. Dropped connections are not restored.' }
      : {
          possible: false,
          note: 'The panel clears the profile of a node without inbounds, and will not enable it until it has both.',
        },
    // Xray keeps serving while the panel is disconnected from it, and `usersOnline` reads 0 after any start request.
    ...declareNodeEffects(node, {
      infrastructureDisrupted: 'It disables a node that customers may be using.',
    }),
    change: { action: 'disable', uuid: node.uuid },
  };
}

export function draftDeletion(node: NodeRecord, nodes: NodeRecord[]): NodeDraft {
  requireOtherLiveNodes(node, nodes);
  const baseDraft = createBaseDraft(node);
  return {
    ...baseDraft,
    before: { ...baseDraft.before, exists: true },
    after: { exists: false },
    sideEffects: compactMessages(
      !node.isDisabled && `Xray stops, and its users are disconnected (${node.usersOnline} online now).`,
      'Its hosts and its server remain; node_retire removes them too.',
    ),
    undo: { possible: false, note: 'A new node has another uuid, and none of the traffic history.' },
    ...declareNodeEffects(node, {
      irreversible: 'It deletes a node with its traffic history.',
      ...(!node.isDisabled && { infrastructureDisrupted: 'It deletes a node that customers may be using.' }),
    }),
    queuedForMs: DELETION_QUEUE_MS,
    change: { action: 'delete', uuid: node.uuid },
  };
}

/** Throws if `node` is the last live node. */
export function requireOtherLiveNodes(node: NodeRecord, nodes: NodeRecord[]): NodeRecord[] {
  const otherLiveNodes = nodes.filter((other) => other.uuid !== node.uuid && isNodeLive(other));
  if (isNodeLive(node) && otherLiveNodes.length === 0)
    throw new ToolError('precondition_failed', `Node ${node.uuid} is the last live node`);
  return otherLiveNodes;
}

export function draftRestart(node: NodeRecord, forceRestart: boolean): NodeDraft {
  if (node.isDisabled)
    throw new ToolError('precondition_failed', `Node ${node.uuid} is disabled; use action=enable instead`);
  assertHasInbounds(node);
  return {
    ...createBaseDraft(node),
    after: { restart: forceRestart ? 'forced' : 'plain' },
    sideEffects: [describeRestart(node, forceRestart)],
    undo: { possible: false, note: 'A restart cannot be undone.' },
    ...declareNodeEffects(node, {
      infrastructureDisrupted: `It ${forceRestart ? 'restarts' : 'can restart'} Xray on a node that customers may be using.`,
    }),
    change: { action: 'restart', uuid: node.uuid, forceRestart },
  };
}

export function draftTrafficReset(node: NodeRecord): NodeDraft {
  const usedBytes = node.trafficUsedBytes;
  if (!usedBytes)
    throw new ToolError('no_change', `The traffic counter of node ${node.uuid} is already zero`);
  const baseDraft = createBaseDraft(node);
  return {
    ...baseDraft,
    before: { ...baseDraft.before, trafficUsedBytes: usedBytes },
    ...declareNodeEffects(node, classifyCounterReset(getNodeSettings(node))),
    after: { trafficUsedBytes: 0 },
    preconditions: baseDraft.before,
    sideEffects: [
      "The count towards the node's traffic limit starts again. Daily history and users' counters stay.",
    ],
    undo: { possible: false, note: 'The panel has no route that restores the counter.' },
    change: { action: 'reset_traffic', uuid: node.uuid, usedBytes },
  };
}

export function assertHasInbounds(node: NodeRecord): void {
  if (hasInbounds(node)) return;
  throw new ToolError(
    'precondition_failed',
    `Node ${node.uuid} has no profile or no inbounds, so the panel would leave it disabled`,
  );
}
