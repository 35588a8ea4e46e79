import { isObject } from 'class-validator';
import type { ToolSpec } from '../tool-spec.js';
import { getArgumentDeclarations } from './input-schema.js';

/** Decodes the arguments that were sent as JSON strings, so that guards, validation and the journal see the same values. */
export function decodeArguments(tool: ToolSpec, args: unknown): unknown {
  if (!isObject(args)) return args;
  const declarations = getArgumentDeclarations(tool.input);
  // `Object.fromEntries` keeps a `__proto__` key as data, for validation to reject.
  return Object.fromEntries(
    Object.entries(args).map(([name, value]: [string, unknown]) => [
      name,
      declarations.get(name)?.argumentType.decodeValue?.(value) ?? value,
    ]),
  );
}
