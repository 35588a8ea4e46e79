import { WRITE_OUTPUT } from '../../plan/index.js';
import { Arg, argType, Tool } from '../../toolkit/index.js';
import { toArgumentType } from '../domain/operations/shape.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper, WRAPPER_OPERATIONS } from '../domain/operations/wrapper-operations.js';
import type { WriteRequest } from '../domain/state/change.js';
import { HetznerWriteTool } from '../domain/writes/hetzner-write-tool.js';
import { ServerWriteInput } from './server.input.js';

class ServerSnapshotInput extends ServerWriteInput {
  @Arg(argType.oneOf(['snapshot', 'backup']))
  type: string = 'snapshot';

  @Arg(argType.text(), { optional: true })
  description?: string;

  @Arg(toArgumentType({ type: 'object', additionalProperties: { type: 'string' } }), { optional: true })
  labels?: Record<string, string>;
}

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_server_snapshot'),
  description: "Plan an image of a Hetzner server's disk; a snapshot is billed by size.",
  input: ServerSnapshotInput,
  output: WRITE_OUTPUT,
  access: 'rw',
  riskLabel: 'medium',
})
export class ServerSnapshotTool extends HetznerWriteTool<ServerSnapshotInput> {
  protected readonly operations = WRAPPER_OPERATIONS.hcloud_server_snapshot;

  protected buildRequest({ id, ...body }: ServerSnapshotInput): WriteRequest {
    return { operation: 'server_create_image_action', params: { id }, body };
  }
}
