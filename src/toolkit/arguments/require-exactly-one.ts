import { ToolError } from '../tool-error.js';

export function requireExactlyOne<Input extends object>(
  input: Input,
  ...names: (keyof Input & string)[]
): void {
  if (names.filter((name) => input[name] !== undefined).length !== 1)
    throw new ToolError('invalid_input', `Give exactly one of ${names.join(', ')}`);
}
