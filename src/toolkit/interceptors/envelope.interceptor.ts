import { Injectable } from '@nestjs/common';
import { ToolAccess } from '../tool-access.js';
import type { ToolCall } from '../tool-call.js';
import type { NextCall } from '../tool-spec.js';
import { type Result, ResultInterceptor } from './result.interceptor.js';

@Injectable()
export class EnvelopeInterceptor extends ResultInterceptor {
  constructor(private readonly access: ToolAccess) {
    super();
  }

  protected rewriteResult(result: Result, call: ToolCall): Result {
    if (call.degraded.length > 0) {
      call.addWarning(
        'partial_result',
        'A source could not be read; `degraded` says what was withheld. Null means unknown.',
      );
    }
    const next = Array.isArray(result.next)
      ? (result.next as NextCall[]).filter(({ tool }) => this.access.isAllowed(call.caller, tool))
      : result.next;
    return { ...result, next, warnings: call.warnings, degraded: call.degraded };
  }
}
