import { difference } from 'es-toolkit';
import { ToolError } from '../../toolkit/index.js';

export interface ArgumentRules<Input> {
  required?: readonly (keyof Input & string)[];
  requiredAnyOf?: readonly (keyof Input & string)[];
  optional?: readonly (keyof Input & string)[];
}

/** Rejects missing arguments, and those that the action would ignore although the caller expects an effect. */
export function validateArguments<Input extends { action: string }>(
  input: Input,
  { required = [], requiredAnyOf = [], optional = [] }: ArgumentRules<Input>,
): void {
  const providedNames = Object.keys(input).filter((name) => input[name as keyof Input] !== undefined);
  const acceptedNames: string[] = ['action', 'allow_duplicate', ...required, ...requiredAnyOf, ...optional];
  const throwInvalidInput = (problem: string): never => {
    throw new ToolError('invalid_input', `action=${input.action} ${problem}`);
  };

  const unexpectedNames = difference(providedNames, acceptedNames);
  if (unexpectedNames.length > 0) throwInvalidInput(`does not take ${unexpectedNames.join(', ')}`);
  const missingNames = difference(required, providedNames);
  if (missingNames.length > 0) throwInvalidInput(`needs ${missingNames.join(', ')}`);
  if (requiredAnyOf.length > 0 && !requiredAnyOf.some((name) => providedNames.includes(name)))
    throwInvalidInput(`needs at least one of ${requiredAnyOf.join(', ')}`);
}
