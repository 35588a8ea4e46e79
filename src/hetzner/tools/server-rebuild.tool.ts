import { WRITE_OUTPUT } from '../../plan/index.js';
import { Arg, argType, requireExactlyOne, Tool } from '../../toolkit/index.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper, WRAPPER_OPERATIONS } from '../domain/operations/wrapper-operations.js';
import type { WriteRequest } from '../domain/state/change.js';
import { HetznerWriteTool } from '../domain/writes/hetzner-write-tool.js';
import { ServerWriteInput } from './server.input.js';

class ServerRebuildInput extends ServerWriteInput {
  @Arg(argType.strictId, { optional: true })
  image_id?: number;

  @Arg(argType.text(), { optional: true })
  image_name?: string;
}

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_server_rebuild'),
  description: 'Plan to reinstall a Hetzner server from an image, erasing its disk.',
  input: ServerRebuildInput,
  output: WRITE_OUTPUT,
  access: 'rw',
})
export class ServerRebuildTool extends HetznerWriteTool<ServerRebuildInput> {
  protected readonly operations = WRAPPER_OPERATIONS.hcloud_server_rebuild;

  protected buildRequest(input: ServerRebuildInput): WriteRequest {
    requireExactlyOne(input, 'image_id', 'image_name');
    const image = String(input.image_id ?? input.image_name);
    return { operation: 'server_rebuild_action', params: { id: input.id }, body: { image } };
  }
}
