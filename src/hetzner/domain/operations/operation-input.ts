import type { Type } from '@nestjs/common';
import { memoize } from 'es-toolkit';
import { WriteInput } from '../../../plan/index.js';
import type { ArgumentType } from '../../../toolkit/arguments/input-schema.js';
import { Arg, argType, NoArguments } from '../../../toolkit/index.js';
import { resolveTarget } from '../../../upstream/route.js';
import type { ApiOperation, Shape } from '../../api/operations/operations.js';
import { toArgumentType } from './shape.js';

export const PER_PAGE = argType.integer({ min: 1, max: 50 });

export function isSingleSegment(text: string): boolean {
  return resolveTarget('GET /{text}', { params: { text } }) !== undefined;
}

const NAME = argType.text({ verbatim: true });

/** A zone called `actions` would turn `/zones/{id_or_name}` into another route. */
const SEGMENT: ArgumentType = {
  ...NAME,
  expected: 'exactly one path segment: not . or .., and without / or \\ or their encodings',
  isValid: (value) => NAME.isValid(value) && isSingleSegment(String(value)),
};
const ZONE: ArgumentType = { ...SEGMENT, isValid: (value) => SEGMENT.isValid(value) && value !== 'actions' };

function getArgumentType(operation: ApiOperation, name: string, shape: Shape): ArgumentType {
  if (name === 'page') return argType.id;
  if (name === 'per_page') return PER_PAGE;
  if (!operation.pathArguments.includes(name) || shape.enum) return toArgumentType(shape);
  if (shape.type === 'integer') return argType.strictId;
  return name === 'id_or_name' ? ZONE : SEGMENT;
}

/** The input class of an operation's named tool, built when it is first called or listed. */
export const getInputClass = memoize((operation: ApiOperation): Type<WriteInput> => {
  class Input extends (operation.isRead ? NoArguments : WriteInput) {}
  const { properties, required } = operation.details;
  for (const [name, shape] of Object.entries(properties))
    Arg(getArgumentType(operation, name, shape), { optional: !required.includes(name) })(
      Input.prototype,
      name,
    );
  return Input;
});
