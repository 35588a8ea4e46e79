import { Injectable } from '@nestjs/common';
import { OperationRepository, type PathParams } from '../../api/operation.repository.js';
import type { ApiOperation } from '../../api/operations/operations.js';
import { HetznerServerRepository } from '../../api/server.repository.js';
import { findVolumeServerId } from '../../api/volume.repository.js';
import type { Fields } from '../state/change.js';
import { toResourceState } from '../state/resource-state.js';

/** Such as `servers/42`. */
export function formatTargetId({ targetPath }: ApiOperation, params: PathParams): string {
  return targetPath.slice(1).replace(/\{(\w+)\}/g, (_, name: string) => String(params[name]));
}

/** Reads the state of the resource that a write acts on. Both methods return null when it does not exist. */
@Injectable()
export class TargetResolver {
  constructor(
    private readonly operations: OperationRepository,
    private readonly servers: HetznerServerRepository,
  ) {}

  async readState(operation: ApiOperation, params: PathParams): Promise<Fields | null> {
    const resource = await this.operations.findTarget(operation, params);
    if (!resource || !operation.path.startsWith('/volumes/') || 'server' in resource)
      return resource && toResourceState(resource);
    const server = findVolumeServerId({ id: Number(resource.id) }, await this.servers.listAll());
    return toResourceState({ ...resource, server });
  }

  /** Finds the target of a creation. Names are unique in a project; a record set's name is unique per type. */
  async findByName(operation: ApiOperation, params: PathParams, expected: Fields): Promise<Fields | null> {
    const rows = await this.operations.listTargetsByName(operation, params, String(expected.name));
    const isRecordSet = operation.path.endsWith('/rrsets');
    const match = rows.find((row) => !isRecordSet || row.type === expected.type);
    return match ? toResourceState(match) : null;
  }
}
