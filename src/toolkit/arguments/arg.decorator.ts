import type { Type } from '@nestjs/common';
import { Expose, Transform, Type as TransformAs } from 'class-transformer';
import { ValidateBy, ValidateIf } from 'class-validator';
import { declareArgument, type ArgumentType } from './input-schema.js';

export interface ArgOptions {
  /** Only what the name and the type do not say, since it adds tokens to every listing. */
  description?: string;
  /** Not needed for a property with an initial value, which is its default. */
  optional?: boolean;
  /** Null is a value, such as "clear this field". */
  nullable?: boolean;
}

/** Declares a tool's argument: its class-validator rule and its entry in the JSON Schema. */
export function Arg(
  argumentType: ArgumentType,
  { description: about, optional = false, nullable = false }: ArgOptions = {},
): PropertyDecorator {
  return (prototype, property) => {
    const { type, enum: choices, description: typeDescription } = argumentType.schema;
    const schema = {
      ...argumentType.schema,
      ...(nullable && { type: type && [type, 'null'].flat(), enum: choices && [...choices, null] }),
      description: [about, typeDescription].filter(Boolean).join('. ') || undefined,
    };
    declareArgument(prototype.constructor as Type, String(property), {
      schema,
      optional,
      nullable,
      argumentType,
    });

    Expose()(prototype, property);
    // A primitive type stops class-transformer from copying a nested value, where it takes a `constructor` key for a class.
    TransformAs(() => Boolean)(prototype, property);
    Transform(({ obj, key }) =>
      argumentType.normalizeValue ? argumentType.normalizeValue(obj[key]) : obj[key],
    )(prototype, property);
    ValidateIf((_, value) => !(optional && value === undefined) && !(nullable && value === null))(
      prototype,
      property,
    );
    ValidateBy({
      name: 'kind',
      validator: {
        validate: (value) => argumentType.isValid(value),
        defaultMessage: (args) =>
          (args?.value !== undefined && argumentType.explainError?.(args.value, args.property)) ||
          `$property ${args?.value === undefined ? 'is required and ' : ''}must be ${argumentType.expected}`,
      },
    })(prototype, property);
  };
}
