import {
  type Attempt,
  type Draft,
  type VerificationResult,
  WRITE_OUTPUT,
  WriteInput,
  WriteTool,
} from '../../../plan/index.js';
import { Arg, argType, Tool, ToolError } from '../../../toolkit/index.js';
import { SYNC_PLUGIN } from '../../api/node-plugin.repository.js';
import { SYNC_SHARED_LIST } from '../../api/shared-list.repository.js';
import { WRITE_ACCEPTED } from '../../domain/edits/field-edit.js';
import { PluginSyncService, type SyncSubject } from '../../domain/plugins/plugin-sync.service.js';
import { draftSync, type SyncChange, verifySync } from '../../domain/plugins/sync-draft.js';

class PanelSyncInput extends WriteInput {
  @Arg(argType.oneOf(['plugin', 'shared_list']))
  target!: SyncSubject['target'];

  @Arg(argType.uuid, { optional: true })
  uuid?: string;

  @Arg(argType.text({ min: 2, max: 255, pattern: /^[\w/-]+$/ }), { optional: true })
  name?: string;
}

@Tool({
  name: 'panel_sync',
  description:
    'Plan pushing a node plugin (uuid) or shared list (name) to the connected nodes that use it. Panel 3.3+.',
  input: PanelSyncInput,
  output: WRITE_OUTPUT,
  backends: ['remna'],
  toolset: 'fleet',
  access: 'rw',
})
export class PanelSyncTool extends WriteTool<PanelSyncInput, SyncChange, typeof WRITE_ACCEPTED> {
  readonly writes = [SYNC_PLUGIN, SYNC_SHARED_LIST];

  constructor(private readonly sync: PluginSyncService) {
    super();
  }

  async draftChange(input: PanelSyncInput): Promise<Draft<SyncChange>> {
    const subject = parseSyncSubject(input);
    return draftSync(subject, await this.sync.resolveScope(subject));
  }

  async performWrite({ change }: Attempt<SyncChange>): Promise<typeof WRITE_ACCEPTED> {
    await this.sync.requestSync(change.subject);
    return WRITE_ACCEPTED;
  }

  verifyWrite({
    change,
    writeResponse,
  }: Attempt<SyncChange, typeof WRITE_ACCEPTED>): Promise<VerificationResult> {
    return Promise.resolve(verifySync(change, Boolean(writeResponse)));
  }
}

function parseSyncSubject({ target, uuid, name }: PanelSyncInput): SyncSubject {
  if (target === 'plugin' && uuid && !name) return { target, uuid };
  if (target === 'shared_list' && name && !uuid) return { target, name };
  throw new ToolError(
    'invalid_input',
    `target=${target} needs only ${target === 'plugin' ? 'uuid' : 'name'}`,
  );
}
