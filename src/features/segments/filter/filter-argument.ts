import { plainToInstance } from 'class-transformer';
import { isObject, validateSync } from 'class-validator';
import { mapValues, pickBy } from 'es-toolkit';
import {
  type ArgumentType,
  getArgumentDeclarations,
  getInputSchema,
} from '../../../toolkit/arguments/input-schema.js';
import { decodeObject } from '../../../toolkit/arguments/json-strings.js';
import { SegmentFilter } from './segment-filter.js';

const DECLARATIONS = getArgumentDeclarations(SegmentFilter);

/** Unlike a top-level argument, a null or unknown key is an error: dropping it would widen the segment. */
export function listFilterProblems(filter: unknown): string[] {
  if (!isObject(filter)) return [];
  const keys = Object.keys(filter);
  const accepted = `(accepted: ${[...DECLARATIONS.keys()].join(', ')})`;
  if (keys.length === 0) return [`filter must have at least one key ${accepted}`];
  const unknownKey = keys.find((key) => !DECLARATIONS.has(key));
  if (unknownKey !== undefined)
    return [`filter has the unknown key ${JSON.stringify(unknownKey.slice(0, 64))} ${accepted}`];
  return validateSync(plainToInstance(SegmentFilter, filter)).flatMap(({ constraints = {} }) =>
    Object.values(constraints).map((message) => `filter.${message}`),
  );
}

function mapFilterValues(filter: unknown, step: 'decodeValue' | 'normalizeValue'): unknown {
  if (!isObject(filter)) return filter;
  return mapValues(
    pickBy(filter as Record<string, unknown>, (value) => value !== undefined),
    (value, key) => DECLARATIONS.get(key)?.argumentType[step]?.(value) ?? value,
  );
}

export const FILTER_ARGUMENT: ArgumentType = {
  schema: getInputSchema(SegmentFilter),
  expected: 'an object',
  isValid: (filter) => isObject(filter) && listFilterProblems(filter).length === 0,
  explainError: (filter) => listFilterProblems(filter).join('; '),
  decodeValue: (filter) => mapFilterValues(decodeObject(filter), 'decodeValue'),
  normalizeValue: (filter) => mapFilterValues(filter, 'normalizeValue'),
};
