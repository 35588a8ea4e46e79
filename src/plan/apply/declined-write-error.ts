import { ToolError } from '../../toolkit/index.js';

/** Thrown by a writer when the 2xx response to its last request is the backend's own refusal. */
export class DeclinedWriteError extends ToolError {
  constructor(message: string) {
    super('precondition_failed', message);
  }
}
