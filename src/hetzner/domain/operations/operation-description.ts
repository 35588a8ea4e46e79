import { omit } from 'es-toolkit';
import { getInputSchema, type JsonSchema } from '../../../toolkit/arguments/input-schema.js';
import type { ApiOperation } from '../../api/operations/operations.js';
import { getClassification } from '../classification/classifications.js';
import { getInputClass } from './operation-input.js';

/** Derived from the name and the classification, since the table holds none of Hetzner's prose. */
export function describeOperation(operation: ApiOperation): string {
  const words = operation.name.replace(/_raw$/, '').replaceAll('_', ' ');
  if (operation.isRead)
    return `Hetzner: ${words} (${operation.endpoint}).${operation.path.startsWith('/datacenters') ? ' Removed by Hetzner; use locations and server types.' : ''}`;
  const { rules, addedCost } = getClassification(operation);
  return [
    `Plan at Hetzner: ${words.replace(/ action$/, '')} (${operation.endpoint}).`,
    Object.values(rules[0] ?? {}).find((value) => typeof value === 'string'),
    addedCost && 'It can cost money.',
  ]
    .filter(Boolean)
    .join(' ');
}

/** One string per argument: in a JSON Schema, redaction would mask the entry of a field such as `private_key`. */
export function describeArguments(operation: ApiOperation): string[] {
  const { properties, required = [] } = getInputSchema(getInputClass(operation));
  return Object.entries(omit(properties, ['plan_id'])).flatMap(([name, schema]) => {
    if (name === 'body') return describeFields(schema).map((field) => `body.${field}`);
    return `${operation.pathArguments.includes(name) ? 'path' : 'query'}.${describeField(name, schema, required)}`;
  });
}

function describeFields({ properties = {}, required = [] }: JsonSchema): string[] {
  return Object.entries(properties).map(([name, schema]) => describeField(name, schema, required));
}

function describeField(name: string, schema: JsonSchema, required: string[]): string {
  return `${name}${required.includes(name) ? '' : '?'}: ${describeType(schema)}`;
}

function describeType(schema: JsonSchema): string {
  if (schema.items) return `[${describeType(schema.items)}]`;
  if (schema.properties) return `{${describeFields(schema).join(', ')}}`;
  return (schema.enum ?? [schema.type].flat()).join('|');
}
