import type { ToolCall } from '../toolkit/index.js';
import type { Operation } from '../upstream/route.js';
import type { Attempt, Draft, VerificationResult } from './draft.js';

/** The contract between a write tool and the framework. */
export interface Writer<Input = object, Change = unknown, WriteResponse = unknown, Payload = unknown> {
  /** Every write route that `performWrite` may use. The upstream client refuses any other. */
  readonly writes: readonly Operation[];

  /** Reads the current state and drafts the change, or throws a `ToolError`. Write routes are refused here. */
  draftChange(input: Input, call: ToolCall): Promise<Draft<Change, Payload>>;

  /** Sends the write once. Errors need no handling, since `verifyWrite` decides the outcome. Returns no secret. */
  performWrite(attempt: Attempt<Change>, payload: Payload): Promise<WriteResponse>;

  /** Reads the state and reports how much of the change is present. `attempt.writeResponse` may be undefined. */
  verifyWrite(attempt: Attempt<Change, WriteResponse>): Promise<VerificationResult>;

  /** Reads the current state and drafts the inverse of `attempt`. */
  draftUndo?(attempt: Attempt<Change, WriteResponse>, call: ToolCall): Promise<Draft<Change, Payload>>;
}
