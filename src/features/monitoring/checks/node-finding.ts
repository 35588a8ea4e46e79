import type { PanelNode } from '../../../remna/api/node.schema.js';
import { getNodeStatus } from '../../../remna/domain/nodes/node-rules.js';
import type { NextCall } from '../../../toolkit/index.js';
import { type Example, type Finding, toNodeResource } from '../finding.js';

export const INFRA_MAP_CALL: NextCall = {
  tool: 'infra_map',
  arguments: {},
  why: 'See which hosts and squads lead to which node',
};

export function createCountryCall(countryCode: string): NextCall {
  return {
    tool: 'country_health',
    arguments: { country_code: countryCode },
    why: 'See the downtime and the remaining nodes in that country',
  };
}

/** A finding that customers cannot use `node`. */
export function createOutageFinding(
  node: PanelNode,
  kind: string,
  summary: string,
  example: Example,
): Finding {
  const offlineSinceMs = getNodeStatus(node) === 'offline' && Date.parse(node.lastStatusChange ?? '');
  return {
    kind,
    severity: 'critical',
    resource: toNodeResource(node),
    summary,
    count: 1,
    examples: [example],
    calls: [
      { tool: 'node_diagnose', arguments: { node: node.uuid }, why: 'Find the cause and its repair' },
      createCountryCall(node.countryCode),
      INFRA_MAP_CALL,
      { tool: 'platform_probe', arguments: {}, why: 'Check the panel itself' },
    ],
    outageSinceMs: Math.min(offlineSinceMs || Infinity, Date.now()),
  };
}
