import { Inject, Injectable, Optional } from '@nestjs/common';
import { isPlainObject, uniq, uniqBy } from 'es-toolkit';
import { createExcerpt } from '../../../redaction/visible-text.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { FloatingIpRepository } from '../../api/floating-ip.repository.js';
import type { ApiOperation } from '../../api/operations/operations.js';
import {
  type HetznerServer,
  HetznerServerRepository,
  listPublicAddresses,
} from '../../api/server.repository.js';
import { ResourceResolver } from '../lookup/resource-resolver.js';
import { NodeDirectory, type NodeOnServer } from '../node-directory.js';
import type { WriteContext } from '../state/change.js';

export type AffectedNode = NodeOnServer & { server_id: number };

/** Finds the servers that a write affects, and the nodes that run on them. */
@Injectable()
export class ImpactService {
  constructor(
    private readonly servers: HetznerServerRepository,
    private readonly floatingIps: FloatingIpRepository,
    private readonly resolver: ResourceResolver,
    @Optional() @Inject(NodeDirectory) private readonly directory?: NodeDirectory,
  ) {}

  async listAffectedServers(
    { name, method, path }: ApiOperation,
    { state, body }: WriteContext,
  ): Promise<HetznerServer[]> {
    const isServerOperation = path.startsWith('/servers/');
    if (method === 'PUT' && !isServerOperation) return [];
    // Applying, removing or adding a target affects only that target, not the existing ones.
    const sources = /_resources_action$|_target_action$/.test(name) ? body : [state, body];
    const ids = isServerOperation ? [Number(state.id)] : uniq(collectServerIds(sources));
    const [serversById, serversBySelector] = await Promise.all([
      Promise.all(ids.map((id) => this.resolver.requireServer({ id }))),
      Promise.all(
        collectFieldValues(sources, ['selector']).map((selector) => this.servers.listAll(String(selector))),
      ),
    ]);
    return uniqBy([...serversById, ...serversBySelector.flat()], ({ id }) => id);
  }

  /** Null when the nodes could not be read. */
  async listAffectedNodes(servers: HetznerServer[], context: ReadContext): Promise<AffectedNode[] | null> {
    if (!this.directory || servers.length === 0) return [];
    return (
      (await context.readSource('the nodes on the servers', this.findNodes(this.directory, servers))).value ??
      null
    );
  }

  private async findNodes(directory: NodeDirectory, servers: HetznerServer[]): Promise<AffectedNode[]> {
    const hasFloating = servers.some(({ public_net }) => public_net.floating_ips.length > 0);
    const floatingIps = hasFloating ? await this.floatingIps.listAll() : [];
    const lookups = servers.map(async (server) =>
      (await directory.findNodesByAddress(listPublicAddresses(server, floatingIps))).map((node) => ({
        ...node,
        server_id: server.id,
      })),
    );
    return (await Promise.all(lookups)).flat();
  }
}

export function describeImpact(servers: HetznerServer[], nodes: AffectedNode[] | null): string[] {
  const quoteName = (name: string): string => JSON.stringify(createExcerpt(name, 70));
  return [
    ...(nodes?.map(
      ({ name, server_id, usersOnline }) =>
        `Node ${quoteName(name)} runs on server ${server_id}; users online: ${usersOnline ?? 'unknown'}.`,
    ) ?? ['The nodes on the affected servers could not be read.']),
    ...servers.map(({ id, name }) => `It affects server ${id}, ${quoteName(name)}.`),
  ];
}

/** A server is referenced as `server: 42`, `server: {id: 42}` or `assignee_id: 42`. */
function collectServerIds(value: unknown): number[] {
  return collectFieldValues(value, ['server', 'assignee_id'])
    .map((server): unknown => (isPlainObject(server) ? server.id : server))
    .filter((id) => typeof id === 'number');
}

function collectFieldValues(value: unknown, fields: string[]): unknown[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([field, inner]): unknown[] =>
    fields.includes(field) ? [inner] : field === 'labels' ? [] : collectFieldValues(inner, fields),
  );
}
