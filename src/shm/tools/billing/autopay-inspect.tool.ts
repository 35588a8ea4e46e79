import { getAudience } from '../../../toolkit/audience.js';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { AUTOPAY_STATE, type AutopayState } from '../../domain/autopay/autopay.schema.js';
import { AutopayService } from '../../domain/autopay/autopay.service.js';

class AutopayInspectInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.limit(500))
  limit = 100;
}

@Tool({
  name: 'autopay_inspect',
  description:
    'Whether a client is charged automatically, by a saved method or a Platega subscription; null if unknown.',
  input: AutopayInspectInput,
  output: AUTOPAY_STATE,
  backends: ['shm'],
  toolset: 'billing',
  bots: { client: 'shm_user_id' },
})
export class AutopayInspectTool implements ToolHandler<AutopayInspectInput> {
  constructor(private readonly autopay: AutopayService) {}

  handleCall(input: AutopayInspectInput, call: ToolCall): Promise<AutopayState> {
    return this.autopay.inspectAutopay(call, input, getAudience(call.caller));
  }
}
