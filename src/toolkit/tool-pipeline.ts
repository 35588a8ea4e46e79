import { createParamDecorator, Injectable, UseGuards, UseInterceptors } from '@nestjs/common';
import { ArgumentsPipe } from './arguments/arguments.pipe.js';
import { ACCESS_GUARDS } from './guards/access.guards.js';
import { EnvelopeInterceptor } from './interceptors/envelope.interceptor.js';
import { OutputBudgetInterceptor } from './interceptors/output-budget.interceptor.js';
import { RedactionInterceptor } from './interceptors/redaction.interceptor.js';
import { ToolAccess } from './tool-access.js';
import { ToolCall } from './tool-call.js';
import type { ToolHandler } from './tool-handler.js';

const Arguments = createParamDecorator((_: unknown, context) => ({
  args: context.getArgByIndex(0),
  tool: ToolCall.getFromContext(context).tool,
}));
const Call = createParamDecorator((_: unknown, context) => ToolCall.getFromContext(context));

/**
 * The guards, pipe and interceptors of every tool call. They are attached here and not globally, where they
 * would cover the controllers too. A result passes the interceptors from right to left.
 */
@Injectable()
@UseGuards(...ACCESS_GUARDS)
@UseInterceptors(OutputBudgetInterceptor, RedactionInterceptor, EnvelopeInterceptor)
export class ToolPipeline {
  constructor(private readonly access: ToolAccess) {}

  run(@Arguments(ArgumentsPipe) input: object, @Call() call: ToolCall): Promise<object> {
    return (this.access.getHandler(call.tool.name) as ToolHandler).handleCall(input, call);
  }
}
