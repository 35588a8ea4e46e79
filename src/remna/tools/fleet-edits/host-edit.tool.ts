import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteTool,
} from '../../../plan/index.js';
import { Tool, ToolError } from '../../../toolkit/index.js';
import { CREATE_HOST, HostRepository, UPDATE_HOST } from '../../api/host.repository.js';
import { type HostCreation, HostCreationService } from '../../domain/hosts/host-creation.service.js';
import { type HostChange, HostEditService } from '../../domain/hosts/host-edit.service.js';
import { HostEditInput, parseHostSettings, parseNewHost } from './host-edit.input.js';

type Change = HostChange | HostCreation;

@Tool({
  name: 'host_edit',
  description: 'Plan changing or creating a panel host, an entry in subscriptions. Null clears a field.',
  input: HostEditInput,
  output: WRITE_OUTPUT,
  backends: ['remna'],
  toolset: 'fleet',
  access: 'rw',
  secretArguments: ['mapper'],
})
export class HostEditTool extends WriteTool<HostEditInput, Change, void, object> {
  readonly writes = [UPDATE_HOST, CREATE_HOST];

  constructor(
    private readonly hosts: HostRepository,
    private readonly edits: HostEditService,
    private readonly creation: HostCreationService,
  ) {
    super();
  }

  async draftChange(input: HostEditInput): Promise<Draft<Change, object>> {
    if (input.create) return this.creation.draftCreation(parseNewHost(input));
    const { uuid, restore_from } = input;
    if (!uuid || input.inbound_uuid || input.node_uuid)
      throw new ToolError(
        'invalid_input',
        'Without create=true, uuid is required, and inbound_uuid and node_uuid are not accepted',
      );
    const requested = parseHostSettings(input);
    if (Object.keys(requested).length > 0 === (restore_from !== undefined))
      throw new ToolError('invalid_input', `Pass either fields to change or restore_from for host ${uuid}`);
    if (restore_from === undefined) return this.edits.draftEdit(uuid, requested);
    const saved = await this.edits.loadBackup(restore_from, uuid);
    if (!saved)
      throw new ToolError(
        'invalid_input',
        `restore_from=${JSON.stringify(restore_from)} is not an intact backup of host ${uuid}`,
      );
    return this.edits.draftEdit(uuid, saved);
  }

  performWrite({ change }: Attempt<Change>, fields: object): Promise<void> {
    return 'op' in change
      ? this.hosts.createHost(fields)
      : this.hosts.updateHost(change.uuid, { ...fields, isDisabled: change.isDisabled });
  }

  verifyWrite({ change }: Attempt<Change>): Promise<VerificationResult> {
    return 'op' in change ? this.creation.verifyCreation(change) : this.edits.verifyEdit(change);
  }

  /** A creation has no undo. */
  async draftUndo({ change: { uuid }, backup }: Attempt<HostChange>): Promise<Draft<Change, object>> {
    const saved = backup && (await this.edits.loadBackup(backup, uuid));
    if (!saved) throw new ToolError('not_reversible', `The backup of host ${uuid} is missing or corrupt`);
    return this.edits.draftEdit(uuid, saved, { isUndo: true });
  }
}
