import { isPlainObject, mapValues, minBy, omit, once, union } from 'es-toolkit';
import * as z from 'zod';
import type { ArgumentType, JsonSchema } from '../../../toolkit/arguments/input-schema.js';
import { decodeArray, decodeBoolean, decodeObject } from '../../../toolkit/arguments/json-strings.js';
import type { Shape } from '../../api/operations/operations.js';

const MAX_REPORTED_ISSUES = 5;

/** Validates against the full `shape`, and is listed with a simpler schema that all clients accept. */
export function toArgumentType(shape: Shape): ArgumentType {
  const getValidator = once(() => z.fromJSONSchema(forbidUnknownKeys(shape) as z.core.JSONSchema.JSONSchema));
  return {
    schema: toPortableSchema(shape),
    expected: `of type ${[toPortableSchema(shape).type].flat().join(' or ')}`,
    isValid: (value) => getValidator().safeParse(value).success,
    explainError: (value, name) =>
      describeIssues(getValidator().safeParse(value).error?.issues ?? [], [name])
        .slice(0, MAX_REPORTED_ISSUES)
        .join('; '),
    decodeValue: (value) => decodeToShape(value, shape),
    normalizeValue: (value) => normalizeToShape(value, shape),
  };
}

/** An unknown field is rejected, since a request without it would not do what its plan shows. */
function forbidUnknownKeys({ items, properties, anyOf, ...rest }: Shape): Shape {
  return {
    ...rest,
    ...(items && { items: forbidUnknownKeys(items) }),
    ...(anyOf && { anyOf: anyOf.map(forbidUnknownKeys) }),
    ...(properties && {
      type: 'object',
      properties: mapValues(properties, forbidUnknownKeys),
      additionalProperties: false,
    }),
  };
}

/** Merges `anyOf` alternatives into one schema that accepts them all. */
function toPortableSchema(shape: Shape): JsonSchema {
  if (shape.anyOf) return toPortableSchema(shape.anyOf.reduce(mergeAlternatives));
  return {
    ...omit(shape, ['additionalProperties']),
    ...(shape.items && { items: toPortableSchema(shape.items) }),
    ...(shape.properties && { properties: mapValues(shape.properties, toPortableSchema) }),
  };
}

function mergeAlternatives(left: Shape, right: Shape): Shape {
  // The only case is an id or a name, and an id is also accepted as a string.
  if (left.type !== right.type) return { type: 'string' };
  const properties = { ...left.properties, ...right.properties };
  return {
    ...right,
    enum: left.enum && right.enum && union(left.enum, right.enum),
    properties:
      right.properties &&
      mapValues(properties, (inner, name) => mergeAlternatives(left.properties?.[name] ?? inner, inner)),
    required: right.required?.filter((name) => left.required?.includes(name)),
  };
}

/** Numbers are not decoded, since `shape` does not say which of them are ids. */
function decodeToShape(value: unknown, { type, properties, anyOf }: Shape): unknown {
  if (anyOf) return decodeToShape(value, anyOf.reduce(mergeAlternatives));
  const types = [type].flat();
  if (types.includes('array')) return decodeArray(value);
  if (properties || types.includes('object')) return decodeObject(value);
  return types.includes('boolean') ? decodeBoolean(value) : value;
}

/** Wraps a scalar where `shape` expects an array, and stringifies an integer where it expects an id or a name. */
function normalizeToShape(value: unknown, { type, items, properties }: Shape): unknown {
  if (value === undefined || value === null) return value;
  if (items) return [value].flat().map((item) => normalizeToShape(item, items));
  if (properties && isPlainObject(value))
    return mapValues(value, (inner, name) => normalizeToShape(inner, properties[String(name)] ?? {}));
  return type === 'string' && Number.isSafeInteger(value) ? JSON.stringify(value) : value;
}

function describeIssues(issues: z.core.$ZodIssue[], parent: PropertyKey[]): string[] {
  return issues.flatMap((issue) => {
    const path = [...parent, ...issue.path];
    const closestAlternative =
      issue.code === 'invalid_union' ? minBy(issue.errors, ({ length }) => length) : undefined;
    return closestAlternative
      ? describeIssues(closestAlternative, path)
      : `${path.join('.')}: ${issue.message}`.slice(0, 300);
  });
}
