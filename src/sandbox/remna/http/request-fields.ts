import type { Request } from 'express';
import * as z from 'zod';
import { PanelError, type PanelErrorName } from '../panel-error.js';
import { createValidationError } from './error-handlers.js';

const userIdParams = z.object({ userId: z.coerce.number().positive() });
const uuidParams = z.object({ uuid: z.uuid() });

/** A date-time without an offset is in the panel's zone, which here is UTC. */
export const dateTime = z.iso
  .datetime({ offset: true, local: true })
  .transform((text) => Date.parse(/(Z|[+-]\d\d:\d\d)$/.test(text) ? text : `${text}Z`));

export function parseUserIdParam(request: Request): number {
  return userIdParams.parse(request.params).userId;
}

export function parseUuidParam(request: Request): string {
  return uuidParams.parse(request.params).uuid;
}

/** The panel's validation accepts a fractional or out-of-range `value`; the route then fails with the 500 `errorName`. */
export function requireBigint(value: number, errorName: PanelErrorName): number {
  if (!Number.isInteger(value) || Math.abs(value) >= 2 ** 63) throw new PanelError(errorName);
  return value;
}

/** A JSON-encoded query parameter. Invalid JSON is rejected without naming the parameter. */
export function createJsonParameter<Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> {
  return z.preprocess((text) => (typeof text === 'string' ? parseJson(text) : text), schema).optional();
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw createValidationError();
  }
}
