import { STATUS_CODES } from 'node:http';
import type { TaskStatus } from '../db/rows.js';
import type { JsonObject } from '../json.js';

export type OutgoingRequest = {
  url: string;
  method: string;
  headers: JsonObject | null;
  content: string;
  content_type: string | null;
  timeout: number;
  verify_hostname: number;
};

export interface RemoteResponse {
  code: number;
  body: unknown;
  /** Set only when no HTTP response was received. */
  reason?: string;
}

export interface TaskOutcome {
  status: TaskStatus;
  response: JsonObject;
}

/** Only a 5xx fails the task. A 4xx is SUCCESS, and `error` is the only sign of it. */
export function classifyOutcome(
  request: OutgoingRequest,
  { code, body, reason }: RemoteResponse,
): TaskOutcome {
  const line = `${code} ${reason ?? STATUS_CODES[code]}`;
  // `code` is a string when it comes from an HTTP response, and a number when SHM generates it.
  const exchange = { request, response: body, status: { code: reason ? code : String(code), line } };
  if (code < 300) return { status: 'SUCCESS', response: { ...exchange, message: 'successful' } };
  return { status: code >= 500 ? 'FAIL' : 'SUCCESS', response: { ...exchange, error: line } };
}

export function formatNonJsonBody(length: number): string {
  return `*NOT_JSON* Length: ${length}`;
}
