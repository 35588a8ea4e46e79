import { attempt } from 'es-toolkit';
import * as z from 'zod';

/** Perl sends the same column as a number in one response and as a string in the next. */
export const numeric = z.union([
  z.number(),
  z
    .string()
    .regex(/^-?\d+(\.\d+)?$/)
    .transform(Number),
]);

/** The reverse: a login or a phone made of digits can arrive as a number. */
export const text = z.union([z.string(), z.number().transform(String)]);

export const bit = numeric.transform((value) => value !== 0);

/** A JSON column arrives as a value or as its text. */
export function parseJsonColumn(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value;
  return attempt((): unknown => JSON.parse(value))[1] ?? value;
}

export function withJsonParsing<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return z.preprocess(parseJsonColumn, schema);
}

/** For an optional or free-form value: null when it is missing or invalid. */
export function withNullFallback<T>(schema: z.ZodType<T>): z.ZodType<T | null> {
  return schema
    .nullish()
    .catch(null)
    .transform((value) => value ?? null);
}

/** A flag inside a JSON column, which operators write as a boolean or as a number. */
export const optionalFlag = withNullFallback(z.union([z.boolean(), bit]));

export const jsonObject = z.record(z.string(), z.unknown());

/** Parses the `data` of a route that returns exactly one object. */
export function unwrapSingleRow<T>(row: z.ZodType<T>): z.ZodType<T> {
  return z.tuple([row]).transform(([singleRow]) => singleRow);
}
