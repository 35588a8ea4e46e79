import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { ACTION_WAIT_RESULT, ActionWaiter, type ActionWaitResult } from '../domain/actions/action-waiter.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper } from '../domain/operations/wrapper-operations.js';

class WaitActionInput {
  @Arg(argType.strictId)
  id!: number;

  @Arg(argType.integer({ min: 1 }), { optional: true })
  timeout_ms?: number;

  @Arg(argType.integer({ min: 1 }), { optional: true })
  interval_ms?: number;
}

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_wait_action'),
  description: 'Wait for a Hetzner action to end; call again if polling_timed_out.',
  input: WaitActionInput,
  output: ACTION_WAIT_RESULT,
})
export class WaitActionTool implements ToolHandler<WaitActionInput> {
  constructor(private readonly waiter: ActionWaiter) {}

  handleCall({ id, timeout_ms, interval_ms }: WaitActionInput, call: ToolCall): Promise<ActionWaitResult> {
    return this.waiter.waitForAction(id, { timeoutMs: timeout_ms, intervalMs: interval_ms }, call);
  }
}
