import { uniq } from 'es-toolkit';
import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool, ToolError } from '../../../toolkit/index.js';
import { CREATE_HOST, DELETE_HOST, HostRepository } from '../../api/host.repository.js';
import { type HostRecreation, HostRecreationService } from '../../domain/hosts/host-recreation.service.js';
import { type HostRemoval, HostRemovalService } from '../../domain/hosts/host-removal.service.js';

class HostCleanupInput extends WriteInput {
  @Arg(argType.listOf(argType.uuid, { min: 1, max: 20 }))
  uuids!: string[];

  @Arg(argType.text({ min: 5 }))
  reason!: string;
}

type HostCleanupChange = HostRemoval | HostRecreation;
/** The hosts to create, when undoing. */
type HostBodies = object[] | undefined;

@Tool({
  name: 'host_cleanup',
  description: 'Plan deleting panel hosts, after a backup.',
  input: HostCleanupInput,
  output: WRITE_OUTPUT,
  backends: ['remna'],
  toolset: 'fleet',
  access: 'rw',
})
export class HostCleanupTool extends WriteTool<HostCleanupInput, HostCleanupChange, void, HostBodies> {
  readonly writes = [DELETE_HOST, CREATE_HOST];

  constructor(
    private readonly hosts: HostRepository,
    private readonly removal: HostRemovalService,
    private readonly recreation: HostRecreationService,
  ) {
    super();
  }

  async draftChange({ uuids, reason }: HostCleanupInput): Promise<Draft<HostCleanupChange, HostBodies>> {
    if (uniq(uuids).length < uuids.length)
      throw new ToolError('invalid_input', `uuids contains a duplicate: ${uuids.join(', ')}`);
    return this.removal.draftRemoval(uuids, reason);
  }

  /** One at a time, so that the first failure stops the rest. */
  async performWrite({ change }: Attempt<HostCleanupChange>, bodies: HostBodies = []): Promise<void> {
    if (change.op === 'delete') for (const uuid of change.uuids) await this.hosts.deleteHost(uuid);
    else for (const body of bodies) await this.hosts.createHost(body);
  }

  verifyWrite({ change }: Attempt<HostCleanupChange>): Promise<VerificationResult> {
    return change.op === 'delete'
      ? this.removal.verifyRemoval(change)
      : this.recreation.verifyRecreation(change);
  }

  async draftUndo({
    change,
    backup,
  }: Attempt<HostCleanupChange>): Promise<Draft<HostCleanupChange, HostBodies>> {
    if (change.op !== 'delete' || !backup)
      throw new ToolError('not_reversible', `The plan with op=${change.op} has no backup to restore`);
    return this.recreation.draftRecreation(change, backup);
  }
}
