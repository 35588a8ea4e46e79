import {
  isArray,
  isBoolean,
  isIn,
  isInt,
  isNumber,
  isObject,
  isString,
  isUUID,
  length,
  matches,
} from 'class-validator';
import type { ArgumentType } from './input-schema.js';
import { decodeArray, decodeBoolean, decodeNumber, decodeObject } from './json-strings.js';

interface Range {
  min?: number;
  max?: number;
}

function createRangeType(
  type: 'integer' | 'number',
  noun: string,
  isType: (value: unknown) => boolean,
  { min, max }: Range,
): ArgumentType {
  const bounds = [min !== undefined && `at least ${min}`, max !== undefined && `at most ${max}`].filter(
    Boolean,
  );
  return {
    schema: { type, minimum: min, maximum: max },
    expected: bounds.length > 0 ? `${noun} of ${bounds.join(' and ')}` : noun,
    isValid: (value) =>
      isType(value) &&
      Number(value) >= (min ?? Number.MIN_SAFE_INTEGER) &&
      Number(value) <= (max ?? Number.MAX_SAFE_INTEGER),
    decodeValue: decodeNumber,
  };
}

export function integer(range: Range = {}): ArgumentType {
  return createRangeType('integer', 'an integer', isInt, range);
}

export function number(range: Range = {}): ArgumentType {
  return createRangeType('number', 'a number', isNumber, range);
}

export const id = integer({ min: 1 });
/** Never decoded from a string. In Hetzner's API a string denotes a name, and a name can consist of digits. */
export const strictId: ArgumentType = { ...id, decodeValue: undefined };
export const offset = integer({ min: 0 });

/** A row limit that is clamped to `cap`. Zero or less selects the default. */
export function limit(cap: number): ArgumentType {
  return {
    ...integer(),
    schema: { type: 'integer', description: `Up to ${cap}` },
    normalizeValue: (value) =>
      !isInt(value) ? value : Number(value) > 0 ? Math.min(Number(value), cap) : undefined,
  };
}

export const boolean: ArgumentType = {
  schema: { type: 'boolean' },
  expected: 'true or false',
  isValid: isBoolean,
  decodeValue: decodeBoolean,
};

interface TextRules extends Range {
  pattern?: RegExp;
  /** Keeps the spaces around it, as a file's content needs. */
  verbatim?: boolean;
}

export function text({ min = 1, max = 1000, pattern, verbatim = false }: TextRules = {}): ArgumentType {
  return {
    schema: {
      type: 'string',
      minLength: min > 1 ? min : undefined,
      maxLength: max < 1000 ? max : undefined,
      pattern: pattern?.source,
    },
    expected: `text of ${min} to ${max} characters${pattern ? ` matching ${pattern.source}` : ''}`,
    isValid: (value) => isString(value) && length(value, min, max) && (!pattern || matches(value, pattern)),
    normalizeValue: (value) =>
      isString(value) && !verbatim ? value.trim() : Number.isSafeInteger(value) ? String(value) : value,
  };
}

export const uuid: ArgumentType = {
  schema: { type: 'string' },
  expected: 'a UUID',
  isValid: (value) => isUUID(value, 'loose'),
  normalizeValue: (value) => (isString(value) ? value.trim().toLowerCase() : value),
};

export function oneOf(choices: readonly string[] | readonly number[]): ArgumentType {
  const normalizeChoice = (value: unknown): string => String(value).trim().toLowerCase();
  return {
    schema: { type: typeof choices[0] === 'number' ? 'integer' : 'string', enum: choices },
    expected: `one of ${choices.join(', ')}`,
    isValid: (value) => isIn(value, choices),
    normalizeValue: (value) =>
      isString(value)
        ? (choices.find((choice) => normalizeChoice(choice) === normalizeChoice(value)) ?? value)
        : value,
  };
}

export function listOf(item: ArgumentType, { min = 0, max = 1000 }: Range = {}): ArgumentType {
  return {
    schema: {
      type: 'array',
      items: item.schema,
      minItems: min || undefined,
      maxItems: max < 1000 ? max : undefined,
    },
    expected: `a list of ${min} to ${max} items, each ${item.expected}`,
    isValid: (value) =>
      isArray(value) &&
      value.length >= min &&
      value.length <= max &&
      value.every((each) => item.isValid(each)),
    decodeValue: (value) => {
      const list = decodeArray(value);
      return isArray(list) ? list.map((each) => item.decodeValue?.(each) ?? each) : list;
    },
    normalizeValue: (value) =>
      isArray(value) ? value.map((each) => item.normalizeValue?.(each) ?? each) : value,
  };
}

/** Keeps the bounds and the pattern out of the listing. An error still names them. */
export function omitConstraints(type: ArgumentType): ArgumentType {
  return { ...type, schema: { type: type.schema.type } };
}

/** Any JSON object; what is inside is the tool's to check. */
export const jsonObject: ArgumentType = {
  schema: { type: 'object' },
  expected: 'an object',
  isValid: isObject,
  decodeValue: decodeObject,
};

export { dateTime } from '../date-range.js';
