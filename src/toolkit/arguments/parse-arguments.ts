import { ToolError } from '../tool-error.js';

/** Arguments that arrive as text, in a request's body or on the command line. No text means none. */
export function parseArguments(json: string | undefined): unknown {
  try {
    return JSON.parse(json?.trim() || '{}');
  } catch {
    throw new ToolError(
      'invalid_input',
      'The arguments are not valid JSON; expected an object such as {"query":"anna@example.com"}',
    );
  }
}
