import { getInboundUuid, isHostListed } from '../hosts/host-rules.js';
import { getNodeStatus } from '../nodes/node-rules.js';
import type { Topology } from './topology.js';

interface Vertex {
  label: string;
  /** The uuids of the inbounds to which it has an edge. */
  inbounds: (string | null)[];
}

/** Characters that Mermaid interprets even within quotes, and the space after the `direction` keyword. */
const MERMAID_SYNTAX = /[^\w .,()\-\u{A1}-\u{10FFFF}]|(?<=direction) /giu;

/**
 * Edges go from squads and hosts to inbounds, and from inbounds to nodes. Vertex ids are generated, and names
 * appear only in escaped labels. `redact` runs before escaping, which would hide a secret from it.
 */
export function renderMermaidDiagram(topology: Required<Topology>, redact: (text: string) => string): string {
  const quoteLabel = (label: string): string =>
    `"${redact(label).replace(MERMAID_SYNTAX, (character) => `#${character.codePointAt(0)};`)}"`;
  const inbounds = topology.profiles.flatMap(({ name, inbounds: profileInbounds }) =>
    profileInbounds.map(({ uuid, tag }) => ({ uuid, label: `${tag} (${name})` })),
  );
  const vertexIdByInboundUuid = new Map<string | null, string>(
    inbounds.map(({ uuid }, index) => [uuid, `inbound${index}`]),
  );

  const renderVertices = (
    group: string,
    vertices: Vertex[],
    renderEdge: (vertexId: string, inbound: string) => string,
  ): string[] =>
    vertices.flatMap(({ label, inbounds: inboundUuids }, index) => [
      `${group}${index}[${quoteLabel(label)}]`,
      ...inboundUuids
        .flatMap((uuid) => vertexIdByInboundUuid.get(uuid) ?? [])
        .map((inbound) => renderEdge(`${group}${index}`, inbound)),
    ]);

  const squads = topology.squads.map(({ name, inbounds: granted }) => ({
    label: `Squad ${name}`,
    inbounds: granted.map(({ uuid }) => uuid),
  }));
  const hosts = topology.hosts.map((host) => ({
    label: `Host ${host.remark}${isHostListed(host) ? '' : ' (not listed)'}`,
    inbounds: [getInboundUuid(host)],
  }));
  const nodes = topology.nodes.map((node) => ({
    label: `Node ${node.name} (${getNodeStatus(node)})`,
    inbounds: node.configProfile.activeInbounds.map(({ uuid }) => uuid),
  }));
  return [
    'flowchart LR',
    ...inbounds.map(({ uuid, label }) => `${vertexIdByInboundUuid.get(uuid)}([${quoteLabel(label)}])`),
    ...renderVertices('squad', squads, (squad, inbound) => `${squad} -.-> ${inbound}`),
    ...renderVertices('host', hosts, (host, inbound) => `${host} --> ${inbound}`),
    ...renderVertices('node', nodes, (node, inbound) => `${inbound} --> ${node}`),
  ].join('\n');
}
