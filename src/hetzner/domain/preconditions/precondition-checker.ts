import { Injectable } from '@nestjs/common';
import { ToolError } from '../../../toolkit/index.js';
import type { ApiOperation } from '../../api/operations/operations.js';
import { ServerTypeRepository } from '../../api/server-type.repository.js';
import { getField } from '../state/resource-state.js';
import type { PreconditionContext, PreconditionTable } from './precondition.js';
import { RESOURCE_PRECONDITIONS } from './resource-preconditions.js';
import { SERVER_PRECONDITIONS } from './server-preconditions.js';

const PRECONDITIONS: PreconditionTable = { ...SERVER_PRECONDITIONS, ...RESOURCE_PRECONDITIONS };

/** Rejects a request that Hetzner would reject, before it is sent for approval. */
@Injectable()
export class PreconditionChecker {
  constructor(private readonly serverTypes: ServerTypeRepository) {}

  async checkPreconditions(
    operation: ApiOperation,
    targetId: string,
    write: Omit<PreconditionContext, 'serverTypes'>,
  ): Promise<void> {
    const serverTypes =
      operation.name === 'server_change_type_action' ? await this.serverTypes.listAll() : [];
    const failure =
      findBlockingProtection(operation, write.state.protection) ??
      PRECONDITIONS[operation.name]?.map((check) => check({ ...write, serverTypes })).find(Boolean);
    if (failure)
      throw new ToolError('precondition_failed', `Precondition failed for ${targetId}: ${failure}`);
  }
}

function findBlockingProtection({ name, method }: ApiOperation, protections: unknown): string | undefined {
  const protection = [
    method === 'DELETE' && 'delete',
    name === 'server_rebuild_action' && 'rebuild',
    method !== 'PUT' && !name.endsWith('_change_protection_action') && 'change',
  ].find((each) => each && getField(protections, each) === true);
  return protection
    ? `it is protected against ${protection}; its change_protection action removes the protection`
    : undefined;
}
