import { WRITE_OUTPUT } from '../../plan/index.js';
import { Arg, argType, Tool } from '../../toolkit/index.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper, POWER_OPS, WRAPPER_OPERATIONS } from '../domain/operations/wrapper-operations.js';
import type { WriteRequest } from '../domain/state/change.js';
import { HetznerWriteTool } from '../domain/writes/hetzner-write-tool.js';
import { ServerWriteInput } from './server.input.js';

class ServerPowerInput extends ServerWriteInput {
  @Arg(argType.oneOf(POWER_OPS))
  op!: string;
}

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_server_power'),
  description: 'Plan to start, stop or restart a Hetzner server. poweroff and reset are not graceful.',
  input: ServerPowerInput,
  output: WRITE_OUTPUT,
  access: 'rw',
})
export class ServerPowerTool extends HetznerWriteTool<ServerPowerInput> {
  protected readonly operations = WRAPPER_OPERATIONS.hcloud_server_power;

  protected buildRequest({ id, op }: ServerPowerInput): WriteRequest {
    return { operation: `server_${op}_action`, params: { id } };
  }
}
