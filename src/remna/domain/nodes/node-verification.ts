import { pick } from 'es-toolkit';
import type { Attempt, VerificationResult } from '../../../plan/index.js';
import type { NodeChange, NodeRecord } from '../../api/node.schema.js';
import { classifyEditProgress, type WRITE_ACCEPTED } from '../edits/field-edit.js';
import { findChangedNode, getNodeSettings } from './node-rules.js';

export type NodeAttempt = Attempt<NodeChange, typeof WRITE_ACCEPTED>;

export function verifyNodeChange(attempt: NodeAttempt, nodes: NodeRecord[]): VerificationResult {
  const { action } = attempt.change;
  const node = findChangedNode(attempt.change, nodes);
  if (!node) return { effect: action === 'delete' ? 'whole' : 'none', observed: { action, node: null } };
  const state = pick(node, ['isDisabled', 'isConnected', 'trafficUsedBytes']);
  return {
    effect: classifyNodeProgress(node, attempt),
    observed: { action, uuid: node.uuid, node: { ...state, ...getNodeSettings(node) } },
  };
}

function classifyNodeProgress(
  node: NodeRecord,
  { change, writeResponse }: NodeAttempt,
): VerificationResult['effect'] {
  switch (change.action) {
    case 'enable':
    case 'disable':
      return node.isDisabled === (change.action === 'disable') ? 'whole' : 'none';
    case 'delete':
      return 'none';
    case 'restart':
      return writeResponse ? 'under_way' : 'none';
    case 'reset_traffic':
      // Traffic may have accrued since the write, but only a reset lowers the counter.
      return (node.trafficUsedBytes ?? Infinity) < change.usedBytes ? 'whole' : 'none';
    case 'create':
      return classifyEditProgress(getNodeSettings(node), { from: {}, to: change.to }) === 'whole'
        ? 'whole'
        : 'part';
    case 'update':
      return classifyEditProgress(getNodeSettings(node), change);
  }
}
