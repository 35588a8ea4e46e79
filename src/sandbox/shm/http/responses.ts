import type { JsonObject } from '../json.js';

export const JSON_TYPE = 'application/json; charset=utf-8';
export const TEXT_TYPE = 'text/plain; charset=utf-8';

export interface RawResponse {
  status: number;
  contentType: string;
  text: string;
}

/** Rows to wrap in the envelope, or a raw response. `unechoed` keys are omitted from the echoed filter. */
export type RouteResult = { data: unknown[]; items?: number; unechoed?: readonly string[] } | RawResponse;

export class ShmError extends Error {
  constructor(readonly response: RawResponse) {
    super(response.text);
  }
}

export function toRowsResult(...data: unknown[]): RouteResult {
  return { data };
}

export function createJsonResponse(body: JsonObject, status: number = 200): RawResponse {
  return { status, contentType: JSON_TYPE, text: JSON.stringify(body) };
}

export function createApiError(status: number, error: string): ShmError {
  return new ShmError(createJsonResponse({ error, status }, status));
}

export function createInternalError(): ShmError {
  return new ShmError({
    status: 500,
    contentType: 'text/plain; charset=utf8',
    text: 'Internal Server Error\n',
  });
}

export function createUnknownClientError(isV3: boolean): ShmError {
  return new ShmError(
    isV3
      ? createJsonResponse({ error: 'Ресурс не найден' }, 404)
      : createJsonResponse({ error: 'Недоступно в данной версии' }, 500),
  );
}

export function createNotFoundError(): ShmError {
  return createApiError(404, 'Object not found. Check the ID.');
}

export function createInsertError(): ShmError {
  return createApiError(400, "Can't add a new object. Perhaps it already exists?");
}
