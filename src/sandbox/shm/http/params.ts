import type { Request } from 'express';
import { omit } from 'es-toolkit';
import { toNumber, toObject, toText, parseJson, type JsonObject } from '../json.js';
import { isSet } from '../list/list.js';
import { createApiError } from './responses.js';

const V3_MAX_LIMIT = 10_000;

/** A request with a body takes nothing from the query string but `dry_run`. */
export function readParams(request: Request): JsonObject {
  const body: unknown = request.body;
  if (request.method !== 'PUT' && request.method !== 'POST') return { ...request.query, ...request.params };
  const text = typeof body === 'string' ? body : '';
  const fields = request.is('urlencoded') ? Object.fromEntries(new URLSearchParams(text)) : parseJson(text);
  return { dry_run: request.query.dry_run, ...toObject(fields), ...request.params };
}

export function requireParams(params: JsonObject, names: readonly string[]): void {
  const missing = names.find((name) => (name === 'user_id' ? !isSet(params[name]) : params[name] == null));
  if (missing) throw createApiError(400, `Field required: ${missing}`);
}

/** 3.0 checks the types of the parameters that it declares, and silently drops the others. */
export function applyV3Rules(params: JsonObject, undeclared: readonly string[]): JsonObject {
  const declared: JsonObject = omit(params, ['fields', ...undeclared]);
  for (const name of ['limit', 'offset', 'user_id']) {
    if (declared[name] !== undefined && !/^-?\d+$/.test(toText(declared[name]))) {
      throw createApiError(400, `Field '${name}' must be an integer`);
    }
  }
  if (toNumber(declared.limit) > V3_MAX_LIMIT)
    throw createApiError(400, `Field 'limit' must be <= ${V3_MAX_LIMIT}`);
  if (!['asc', 'desc'].includes(toText(declared.sort_direction ?? 'desc'))) {
    throw createApiError(400, "Field 'sort_direction' must be one of: desc, asc");
  }
  return declared;
}
