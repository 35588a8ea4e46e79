import {
  type Attempt,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool, ToolError } from '../../../toolkit/index.js';
import {
  type RowOperation,
  SERVER_WRITES,
  type ServerColumns,
  type ServerResource,
} from '../../api/server.repository.js';
import { type ServerDraft, ServerDraftService } from '../../domain/servers/server-draft.service.js';
import { mergeSettings, parseEditedColumns, parseNewColumns } from '../../domain/servers/server-fields.js';
import { type RowChange, ServerWriteService } from '../../domain/servers/server-write.service.js';

class ServerEditInput extends WriteInput {
  @Arg(
    argType.oneOf([
      'create_server',
      'update_server',
      'delete_server',
      'create_group',
      'update_group',
      'delete_group',
    ]),
  )
  action!: `${RowOperation}_${ServerResource}`;

  @Arg(argType.id, { optional: true })
  server_id?: number;

  @Arg(argType.id, { optional: true })
  group_id?: number;

  @Arg(argType.jsonObject, {
    optional: true,
    description: 'name, transport; server: server_gid, host, ip, weight, enabled; group: type',
  })
  fields?: object;

  @Arg(argType.jsonObject, { optional: true, description: 'Merged; null deletes' })
  settings?: Record<string, unknown>;
}

@Tool({
  name: 'server_edit',
  description:
    "Plan creating, editing or deleting a server or group that runs SHM's tasks. These are not VPN nodes.",
  input: ServerEditInput,
  output: WRITE_OUTPUT,
  secretArguments: ['fields', 'settings'],
  backends: ['shm'],
  toolset: 'provisioning',
  access: 'rw',
})
export class ServerEditTool extends WriteTool<ServerEditInput, RowChange, void, ServerColumns> {
  readonly writes = SERVER_WRITES;

  constructor(
    private readonly drafts: ServerDraftService,
    private readonly rows: ServerWriteService,
  ) {
    super();
  }

  async draftChange({
    action,
    server_id,
    group_id,
    fields,
    settings,
  }: ServerEditInput): Promise<ServerDraft> {
    const [verb, noun] = action.split('_') as [RowOperation, ServerResource];
    const [id, otherId] = noun === 'server' ? [server_id, group_id] : [group_id, server_id];
    if (otherId || (verb === 'create') !== (id === undefined))
      throw new ToolError(
        'invalid_input',
        `action=${action} takes ${verb === 'create' ? 'no id' : `${noun}_id, and no other id`}`,
      );
    if (noun === 'group' && settings)
      throw new ToolError('invalid_input', `action=${action} takes no settings; only a server has them`);
    if ((verb === 'delete') === Boolean(fields ?? settings))
      throw new ToolError(
        'invalid_input',
        `action=${action} ${verb === 'delete' ? 'takes no fields or settings' : 'needs fields'}`,
      );

    const columns = (verb === 'create' ? parseNewColumns : parseEditedColumns)(noun, fields ?? {});
    return this.drafts.draftEdit(noun, verb, id, (old) =>
      settings ? { ...columns, settings: mergeSettings(old.settings, settings) } : columns,
    );
  }

  performWrite({ change }: Attempt<RowChange>, columns: ServerColumns): Promise<void> {
    return this.rows.writeRow(change, columns);
  }

  verifyWrite({ change }: Attempt<RowChange>): Promise<VerificationResult> {
    return this.rows.verifyChange(change);
  }

  draftUndo(attempt: Attempt<RowChange>): Promise<ServerDraft> {
    return this.drafts.draftUndo(attempt);
  }
}
