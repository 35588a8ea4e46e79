import { DAY_MS } from '../../../common/time.js';
import type { BilledServer } from '../../../remna/api/infra-billing.repository.js';
import type { PanelNode } from '../../../remna/api/node.schema.js';
import { getNodeStatus } from '../../../remna/domain/nodes/node-rules.js';
import type { BilledServerReference, BillingFindings } from './panel-billing.schema.js';

/** `nextBillingAt` is the due date, so a bill is overdue only after that day ends. */
export function isOverdue({ nextBillingAt }: BilledServer): boolean {
  return Date.parse(nextBillingAt) + DAY_MS < Date.now();
}

export function findBillingProblems(
  servers: BilledServer[] | undefined,
  nodes: PanelNode[] | undefined,
): BillingFindings {
  const billingOverdue =
    servers
      ?.filter(isOverdue)
      .map((server) => ({ ...toServerReference(server), nextBillingAt: server.nextBillingAt })) ?? null;
  if (!servers || !nodes)
    return {
      billingOverdue,
      billedNodesIdle: null,
      billedNodesMissingFromPanel: null,
      panelNodesWithoutBilling: null,
    };

  const findNode = ({ nodeUuid }: BilledServer): PanelNode | undefined =>
    nodes.find(({ uuid }) => uuid === nodeUuid);
  return {
    billingOverdue,
    billedNodesIdle: servers.flatMap((server) => {
      const node = findNode(server);
      const reason = node && getIdleReason(node);
      return reason ? [{ ...toServerReference(server), reason }] : [];
    }),
    // A server that was never a node, such as the panel's own, is not missing.
    billedNodesMissingFromPanel: servers
      .filter((server) => server.nodeUuid && !findNode(server))
      .map(toServerReference),
    panelNodesWithoutBilling: nodes
      .filter(({ uuid }) => !servers.some(({ nodeUuid }) => nodeUuid === uuid))
      .map(({ uuid, name }) => ({ nodeUuid: uuid, name })),
  };
}

function getIdleReason(node: PanelNode): 'nobody_online' | 'disconnected' | 'disabled' | undefined {
  const status = getNodeStatus(node);
  if (status === 'online') return node.usersOnline === 0 ? 'nobody_online' : undefined;
  return status === 'offline' ? 'disconnected' : status;
}

function toServerReference({ nodeUuid, name, providerName }: BilledServer): BilledServerReference {
  return { nodeUuid, name, providerName };
}
