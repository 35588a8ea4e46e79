import { WRITE_OUTPUT } from '../../plan/index.js';
import { Arg, argType, Tool } from '../../toolkit/index.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper, WRAPPER_OPERATIONS } from '../domain/operations/wrapper-operations.js';
import type { WriteRequest } from '../domain/state/change.js';
import { HetznerWriteTool } from '../domain/writes/hetzner-write-tool.js';
import { ServerWriteInput } from './server.input.js';

class ServerBackupInput extends ServerWriteInput {
  @Arg(argType.boolean)
  enable!: boolean;
}

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_server_backup'),
  description: "Plan to turn a Hetzner server's paid daily backups on or off. Off erases them all.",
  input: ServerBackupInput,
  output: WRITE_OUTPUT,
  access: 'rw',
})
export class ServerBackupTool extends HetznerWriteTool<ServerBackupInput> {
  protected readonly operations = WRAPPER_OPERATIONS.hcloud_server_backup;

  protected buildRequest({ id, enable }: ServerBackupInput): WriteRequest {
    return {
      operation: enable ? 'server_enable_backup_action' : 'server_disable_backup_action',
      params: { id },
    };
  }
}
