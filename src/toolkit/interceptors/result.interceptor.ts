import type { CallHandler, ExecutionContext, NestInterceptor } from '@nestjs/common';
import { map, type Observable } from 'rxjs';
import { ToolCall } from '../tool-call.js';

export type Result = Record<string, unknown>;

/** An interceptor that only rewrites the result. */
export abstract class ResultInterceptor implements NestInterceptor<Result, Result> {
  protected abstract rewriteResult(result: Result, call: ToolCall): Result;

  intercept(context: ExecutionContext, next: CallHandler<Result>): Observable<Result> {
    return next.handle().pipe(map((result) => this.rewriteResult(result, ToolCall.getFromContext(context))));
  }
}
