import { Injectable } from '@nestjs/common';
import { OutputBudget, truncateToFit } from '../output/output-budget.js';
import type { Warning } from '../read-context.js';
import type { ToolCall } from '../tool-call.js';
import { type Result, ResultInterceptor } from './result.interceptor.js';

const MAX_LISTED_TRUNCATIONS = 5;

@Injectable()
export class OutputBudgetInterceptor extends ResultInterceptor {
  constructor(private readonly budget: OutputBudget) {
    super();
  }

  protected rewriteResult(result: Result, call: ToolCall): Result {
    const truncations = truncateToFit(result, this.budget.maxResultBytes, call.tool.output);
    if (truncations.length === 0) return result;

    call.redaction.truncatedLists = truncations.length;
    const descriptions = truncations
      .slice(0, MAX_LISTED_TRUNCATIONS)
      .map(({ path, kept, total }) => `${path} (${kept} of ${total})`);
    const suffix =
      truncations.length > MAX_LISTED_TRUNCATIONS
        ? ` and ${truncations.length - MAX_LISTED_TRUNCATIONS} more`
        : '';
    (result.warnings as Warning[]).push({
      code: 'output_truncated',
      message: `Truncated: ${descriptions.join(', ')}${suffix}. Narrow the request, or continue from next_offset if it is present.`,
    });
    return result;
  }
}
