import { WRITE_OUTPUT } from '../../plan/index.js';
import { Arg, argType, Tool } from '../../toolkit/index.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper, WRAPPER_OPERATIONS } from '../domain/operations/wrapper-operations.js';
import type { WriteRequest } from '../domain/state/change.js';
import { HetznerWriteTool } from '../domain/writes/hetzner-write-tool.js';
import { ServerWriteInput } from './server.input.js';

class ServerChangeTypeInput extends ServerWriteInput {
  @Arg(argType.text())
  server_type!: string;

  @Arg(argType.boolean)
  upgrade_disk: boolean = false;
}

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_server_change_type'),
  description: 'Plan to move a stopped Hetzner server to another type. upgrade_disk cannot be undone.',
  input: ServerChangeTypeInput,
  output: WRITE_OUTPUT,
  access: 'rw',
})
export class ServerChangeTypeTool extends HetznerWriteTool<ServerChangeTypeInput> {
  protected readonly operations = WRAPPER_OPERATIONS.hcloud_server_change_type;

  protected buildRequest({ id, server_type, upgrade_disk }: ServerChangeTypeInput): WriteRequest {
    return { operation: 'server_change_type_action', params: { id }, body: { server_type, upgrade_disk } };
  }
}
