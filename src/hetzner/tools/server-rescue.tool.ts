import { WRITE_OUTPUT } from '../../plan/index.js';
import { Arg, argType, Tool } from '../../toolkit/index.js';
import { toArgumentType } from '../domain/operations/shape.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper, WRAPPER_OPERATIONS } from '../domain/operations/wrapper-operations.js';
import type { WriteRequest } from '../domain/state/change.js';
import { HetznerWriteTool } from '../domain/writes/hetzner-write-tool.js';
import { ServerWriteInput } from './server.input.js';

class ServerRescueInput extends ServerWriteInput {
  @Arg(argType.boolean)
  enable!: boolean;

  @Arg(argType.oneOf(['linux64']), { optional: true })
  type?: string;

  @Arg(toArgumentType({ type: 'array', items: { type: 'integer', minimum: 1 } }), { optional: true })
  ssh_keys?: number[];
}

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_server_rescue'),
  description: "Plan to turn rescue mode on or off for a Hetzner server's next boot.",
  input: ServerRescueInput,
  output: WRITE_OUTPUT,
  access: 'rw',
  riskLabel: 'medium',
})
export class ServerRescueTool extends HetznerWriteTool<ServerRescueInput> {
  protected readonly operations = WRAPPER_OPERATIONS.hcloud_server_rescue;

  protected buildRequest({ id, enable, ...body }: ServerRescueInput): WriteRequest {
    return enable
      ? { operation: 'server_enable_rescue_action', params: { id }, body }
      : { operation: 'server_disable_rescue_action', params: { id } };
  }
}
