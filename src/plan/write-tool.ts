import { Inject } from '@nestjs/common';
import { Arg, argType, type ToolCall, type ToolHandler } from '../toolkit/index.js';
import { Planner } from './planner.js';
import type { Attempt, Draft, VerificationResult } from './draft.js';
import type { Writer } from './writer.js';
import type { Operation } from '../upstream/route.js';
import type { WriteOutput } from './write-output.js';

export class WriteInput {
  @Arg(argType.uuid, { optional: true })
  plan_id?: string;
}

/**
 * Base class of write tools. A subclass implements `Writer`; the framework handles plans, caps, approval, locks,
 * the journal and outcome classification.
 */
export abstract class WriteTool<
  Input extends WriteInput,
  Change,
  WriteResponse = unknown,
  Payload = undefined,
>
  implements ToolHandler<Input, WriteOutput>, Writer<Input, Change, WriteResponse, Payload>
{
  @Inject(Planner)
  private readonly planner!: Planner;

  abstract readonly writes: readonly Operation[];

  abstract draftChange(input: Input, call: ToolCall): Promise<Draft<Change, Payload>>;

  abstract performWrite(attempt: Attempt<Change>, payload: Payload): Promise<WriteResponse>;

  abstract verifyWrite(attempt: Attempt<Change, WriteResponse>): Promise<VerificationResult>;

  handleCall({ plan_id, ...input }: Input, call: ToolCall): Promise<WriteOutput> {
    return plan_id === undefined
      ? this.planner.createPlan(call, input)
      : this.planner.confirmPlan(call, plan_id, input);
  }
}
