/** The public API for tools and services. */
export { Arg } from './arguments/arg.decorator.js';
export * as argType from './arguments/argument-types.js';
export { DateRangeInput } from './arguments/date-range.input.js';
export { requireExactlyOne } from './arguments/require-exactly-one.js';
export {
  createListingSchema,
  PAGING,
  type Listing,
  toListing,
  paginateRows,
  type Paging,
  toPaging,
} from './listing.js';
export { OutputBudget } from './output/output-budget.js';
export { markPageable, markPersonal } from './output/output-marks.js';
export { NEXT_CALLS } from './output/output-schema.js';
export { type Read, ReadContext } from './read-context.js';
export { readWithinDeadline } from './read-within-deadline.js';
export { ToolCall } from './tool-call.js';
export { ToolError } from './tool-error.js';
export type { ToolHandler } from './tool-handler.js';
export { type NextCall, NoArguments } from './tool-spec.js';
export { type DeclaredTool, Tool, ToolTable } from './tool.decorator.js';

export { parseBoundary, isWithinRange, type DateRange, parseDateRange } from './date-range.js';
