import { Inject } from '@nestjs/common';
import { type Attempt, type VerificationResult, type WriteInput, WriteTool } from '../../../plan/index.js';
import { type ToolCall, ToolError } from '../../../toolkit/index.js';
import { ToolAccess } from '../../../toolkit/tool-access.js';
import type { Operation } from '../../../upstream/route.js';
import { getWriteRoute } from '../../api/operation.repository.js';
import { getOperation } from '../../api/operations/operations.js';
import type { Fields, HetznerChange, WriteRequest, WriteResponse } from '../state/change.js';
import { getStateTransition } from './state-transitions.js';
import { type HetznerDraft, WriteDrafter } from './write-drafter.js';
import { WriteRunner } from './write-runner.js';

/** The base of Hetzner's write tools. A subclass only maps its input to an operation. */
export abstract class HetznerWriteTool<Input extends WriteInput> extends WriteTool<
  Input,
  HetznerChange,
  WriteResponse,
  Fields | undefined
> {
  @Inject(WriteDrafter)
  private readonly drafter!: WriteDrafter;

  @Inject(WriteRunner)
  private readonly runner!: WriteRunner;

  @Inject(ToolAccess)
  private readonly access!: ToolAccess;

  /** Every operation that `buildRequest` can return. */
  protected abstract readonly operations: readonly string[];

  protected abstract buildRequest(input: Input): WriteRequest | Promise<WriteRequest>;

  get writes(): Operation[] {
    const inverses = this.operations.flatMap(
      (name) => getStateTransition(getOperation(name)).undo?.operation ?? [],
    );
    return [...new Set([...this.operations, ...inverses])].map((name) => getWriteRoute(name));
  }

  async draftChange(input: Input, call: ToolCall): Promise<HetznerDraft> {
    return this.draftRequest(await this.buildRequest(input), call);
  }

  performWrite(attempt: Attempt<HetznerChange>, body: Fields | undefined): Promise<WriteResponse> {
    return this.runner.performWrite(attempt, body);
  }

  verifyWrite(attempt: Attempt<HetznerChange, WriteResponse>): Promise<VerificationResult> {
    return this.runner.verifyWrite(attempt);
  }

  async draftUndo(
    { change: { operation, inverse } }: Attempt<HetznerChange>,
    call: ToolCall,
  ): Promise<HetznerDraft> {
    if (!inverse) throw new ToolError('not_reversible', `hcloud_${operation} has no automatic undo`);
    if (!this.operations.includes(inverse.operation))
      this.access.assertAllowed(call.caller, getOperation(inverse.operation).tool);
    return this.draftRequest(inverse, call);
  }

  /** The guards admit a wrapper while any of its operations is allowed, so the requested one is checked here. */
  private draftRequest(request: WriteRequest, call: ToolCall): Promise<HetznerDraft> {
    this.access.assertNotDenied(call.caller, getOperation(request.operation).tool);
    return this.drafter.draftWrite(request, call);
  }
}
