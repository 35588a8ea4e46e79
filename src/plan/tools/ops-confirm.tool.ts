import * as z from 'zod';
import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../toolkit/index.js';
import { ApprovalService } from '../approval/approval.service.js';
import { DeferredConfirmer } from '../approval/deferred-confirmer.js';
import { Planner } from '../planner.js';
import { MAX_REASON_LENGTH } from '../storage/rejection.repository.js';
import { CONFIRMATION_OUTPUT, DEFERRED_OUTPUT } from '../write-output.js';
import { PlanIdInput } from './plan-id.input.js';

class OpsConfirmInput extends PlanIdInput {
  @Arg(argType.boolean, { optional: true })
  apply_when_approved?: boolean;

  @Arg(argType.text({ max: MAX_REASON_LENGTH }), { optional: true, description: 'For the approver' })
  reason?: string;
}

const OUTPUT = z.lazy(() => z.union([CONFIRMATION_OUTPUT, DEFERRED_OUTPUT]));

@Tool({
  name: 'ops_confirm',
  description:
    "Apply a write tool's plan, at most once, and read it back. Never repeat a write whose outcome is unknown.",
  input: OpsConfirmInput,
  output: OUTPUT,
  backends: [],
  toolset: 'plans',
  access: 'rw',
})
export class OpsConfirmTool implements ToolHandler<OpsConfirmInput> {
  constructor(
    private readonly planner: Planner,
    private readonly deferred: DeferredConfirmer,
    private readonly approvals: ApprovalService,
  ) {}

  async handleCall(
    { plan_id, apply_when_approved, reason }: OpsConfirmInput,
    call: ToolCall,
  ): Promise<z.infer<typeof OUTPUT>> {
    const deferred = apply_when_approved && (await this.deferred.deferIfAssessing(call, plan_id, reason));
    if (deferred) return deferred;
    if (reason) await this.approvals.saveStatedReason(plan_id, call.caller, reason);
    return apply_when_approved
      ? this.deferred.confirmOrDefer(call, plan_id)
      : this.planner.confirmPlan(call, plan_id);
  }
}
