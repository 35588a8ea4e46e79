import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Caller } from '../caller.js';
import { ToolCall } from '../tool-call.js';
import { ToolError } from '../tool-error.js';
import type { ToolSpec } from '../tool-spec.js';

/** Decides whether a caller may use a tool. Listings call `getDenialReason` too, so the two cannot disagree. */
export abstract class AccessGuard implements CanActivate {
  abstract getDenialReason(tool: ToolSpec, caller: Caller): string | undefined;

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const { tool, caller } = ToolCall.getFromContext(context);
    const objection = this.getDenialReason(tool, caller);
    if (objection) throw ToolError.createToolNotFound(tool.name, objection);
    return true;
  }
}
