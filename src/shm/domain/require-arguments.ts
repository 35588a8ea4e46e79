import { ToolError } from '../../toolkit/index.js';

export interface ActionArguments<Input> {
  required: readonly (keyof Input & string)[];
  optional?: readonly (keyof Input & string)[];
}

/** Refuses an argument that the action would ignore, and a missing one. */
export function requireActionArguments<Input extends { action: string }>(
  input: Input,
  { required, optional = [] }: ActionArguments<Input>,
): void {
  const missing = required.find((name) => input[name] === undefined);
  if (missing) throw new ToolError('invalid_input', `action=${input.action} needs ${missing}`);
  const accepted = new Set<string>(['action', 'plan_id', ...required, ...optional]);
  const extra = Object.entries(input).find(([name, value]) => value !== undefined && !accepted.has(name));
  if (extra) throw new ToolError('invalid_input', `action=${input.action} does not take ${extra[0]} here`);
}
