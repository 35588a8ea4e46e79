import { isEqual, uniq } from 'es-toolkit';
import type * as z from 'zod';

export type ResultSchema = z.core.JSONSchema.JSONSchema;

/** An object schema that is printed by name wherever another object has all of its properties. */
export interface NamedShape {
  name: string;
  schema: ResultSchema;
}

const MAX_LINE_LENGTH = 100;
const INDENT = '  ';
const MARKS = ['personal', 'pageable'];

/** Formats `schema` as a TypeScript-like type, in which each of `shapes` is replaced by its name. */
export function formatType(schema: ResultSchema | boolean, shapes: NamedShape[], depth = 0): string {
  if (typeof schema === 'boolean') return 'unknown';
  const type = uniq(listAlternatives(schema, shapes, depth)).join(' | ');
  return [type, ...MARKS.filter((mark) => hasMark(schema, mark)).map((mark) => `@${mark}`)].join(' ');
}

/** A mark on one variant of a union, as `.nullable()` produces, is printed for the whole union. */
function hasMark(schema: ResultSchema, mark: string): boolean {
  return (
    schema[`x-${mark}`] === true ||
    (schema.anyOf ?? schema.oneOf ?? []).some((variant) => hasMark(variant, mark))
  );
}

function listAlternatives(schema: ResultSchema, shapes: NamedShape[], depth: number): string[] {
  const variants = schema.anyOf ?? schema.oneOf;
  if (variants) return variants.flatMap((variant) => listAlternatives(variant, shapes, depth));
  if (schema.allOf) return [schema.allOf.map((part) => formatType(part, shapes, depth)).join(' & ')];
  const literals = schema.const === undefined ? schema.enum : [schema.const];
  if (literals) return literals.map((literal) => JSON.stringify(literal));
  return [schema.type ?? 'unknown'].flat().map((type) => {
    if (type === 'object') return formatObject(schema, shapes, depth);
    return type === 'array' ? formatArray(schema, shapes, depth) : type;
  });
}

function formatArray({ items = {}, prefixItems }: ResultSchema, shapes: NamedShape[], depth: number): string {
  const tuple = prefixItems ?? items;
  if (Array.isArray(tuple)) return `[${tuple.map((item) => formatType(item, shapes, depth)).join(', ')}]`;
  const itemType = formatType(tuple, shapes, depth);
  const isSingleTerm =
    /^\S+$/.test(itemType) ||
    (typeof tuple === 'object' && tuple.type === 'object' && itemType.endsWith('}'));
  return isSingleTerm ? `${itemType}[]` : `(${itemType})[]`;
}

function formatObject(schema: ResultSchema, shapes: NamedShape[], depth: number): string {
  const { properties = {}, required = [], additionalProperties } = schema;
  const included = shapes.filter((shape) => includesShape(schema, shape.schema));
  const sharedKeys = included.flatMap((shape) => Object.keys(shape.schema.properties ?? {}));
  const fields = Object.entries(properties)
    .filter(([key]) => !sharedKeys.includes(key))
    .map(([key, property]): Field => ({
      text: `${key}${required.includes(key) ? '' : '?'}: ${formatType(property, shapes, depth + 1)}`,
      description: typeof property === 'object' ? property.description : undefined,
    }));
  if (additionalProperties)
    fields.push({ text: `[key]: ${formatType(additionalProperties, shapes, depth + 1)}` });
  if (fields.length === 0 && included.length > 0) return included.map(({ name }) => name).join(' & ');
  return formatFields([...included.map(({ name }) => ({ text: `...${name}` })), ...fields], depth);
}

function includesShape(schema: ResultSchema, shape: ResultSchema): boolean {
  return Object.entries(shape.properties ?? {}).every(
    ([key, property]) =>
      isEqual(schema.properties?.[key], property) &&
      Boolean(schema.required?.includes(key)) === Boolean(shape.required?.includes(key)),
  );
}

interface Field {
  text: string;
  description?: string | undefined;
}

/** Packs short fields into lines. A multi-line or described field gets lines of its own. */
function formatFields(fields: Field[], depth: number): string {
  const indent = INDENT.repeat(depth + 1);
  const lines: string[] = [];
  let canAppend = false;
  for (const { text, description } of fields) {
    const isPackable = !description && !text.includes('\n');
    const appended = `${lines.at(-1)} ${text},`;
    if (canAppend && isPackable && appended.length <= MAX_LINE_LENGTH) lines[lines.length - 1] = appended;
    else lines.push(`${indent}${text},${description ? ` // ${description}` : ''}`);
    canAppend = isPackable;
  }
  if (lines.length === 0) return '{}';
  if (lines.length === 1 && canAppend) return `{ ${fields.map(({ text }) => text).join(', ')} }`;
  return `{\n${lines.join('\n')}\n${INDENT.repeat(depth)}}`;
}
