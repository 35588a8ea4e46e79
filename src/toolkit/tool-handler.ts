import type { ToolCall } from './tool-call.js';

export interface ToolHandler<Input extends object = object, Output extends object = object> {
  /** Returns plain data, conclusion first. `warnings` and `degraded` are added from `call`. */
  handleCall(input: Input, call: ToolCall): Promise<Output>;
}
