import { buildEffects, type Draft, type Subject, type VerificationResult } from '../../../plan/index.js';
import { compactMessages, NODES_LOCK } from '../edits/field-edit.js';
import { getNodeSubject } from '../nodes/node-effects.js';
import { toLabel } from '../selection.js';
import type { SyncScope, SyncSubject } from './plugin-sync.service.js';

export interface SyncChange {
  subject: SyncSubject;
  expectedAffectedNodeCount: number;
}

const FILTERS_REPLACED = {
  infrastructureDisrupted:
    "It replaces the network filters of a connected node, which can block customers' connections.",
};

export function draftSync(subject: SyncSubject, scope: SyncScope): Draft<SyncChange> {
  const { plugins, sharedLists, configFingerprint, attached, affected } = scope;
  const excludedNodeCount = attached.length - affected.length;
  const nodeSubjects = affected.map(getNodeSubject);
  const pluginSubjects = plugins.map(({ uuid, name }): Subject => ({
    system: 'remna',
    type: 'plugin',
    id: uuid,
    name,
  }));
  const listSubjects = (subject.target === 'shared_list' ? [subject.name] : []).map((name): Subject => ({
    system: 'remna',
    type: 'shared_list',
    id: name,
    name,
  }));
  return {
    target: { system: 'remna', id: subject.target === 'plugin' ? subject.uuid : subject.name },
    locks: [NODES_LOCK],
    before: {
      operation: subject,
      configFingerprint,
      affectedNodeCount: affected.length,
      affectedNodes: affected.map(toLabel),
      attachedNodeCount: attached.length,
      excludedNodeCount,
      plugins: plugins.map(toLabel),
      sharedLists,
    },
    after: { operation: subject, expectedAffectedNodeCount: affected.length },
    diff: [{ path: 'syncRequest', from: 'not_sent', to: 'enqueue' }],
    sideEffects: compactMessages(
      affected.length === 0
        ? 'No connected node uses it, so nothing is pushed.'
        : "The nodes' network filters may change, and block or drop connections. Xray is not restarted.",
      affected.length > 0 &&
        'Each plugin is pushed in full, with all its lists, as stored when the queue processes it.',
      excludedNodeCount > 0 &&
        `Nodes that use it but are disabled or not connected, and are left out: ${excludedNodeCount}.`,
    ),
    undo: {
      possible: false,
      note: "The nodes' previous filters are unknown. Edit the plugin or list and sync again.",
    },
    subjects: [...listSubjects, ...pluginSubjects, ...nodeSubjects],
    effects: buildEffects(
      ...nodeSubjects.map((node) => ({ subject: node, descriptions: [FILTERS_REPLACED] })),
    ),
    change: { subject, expectedAffectedNodeCount: affected.length },
  };
}

/** The panel exposes no state to read back, so only the write response counts. */
export function verifySync(
  { subject, expectedAffectedNodeCount }: SyncChange,
  isAccepted: boolean,
): VerificationResult {
  return {
    effect: isAccepted ? 'under_way' : 'none',
    observed: {
      status: isAccepted ? 'queued' : 'unconfirmed',
      accepted: isAccepted ? true : null,
      completed: false,
      target: subject,
      expectedAffectedNodeCount,
      actualAffectedNodeCount: null,
      caveat: 'The panel does not report whether a node received it.',
    },
  };
}
