import * as z from 'zod';
import { createExcerpt } from '../../redaction/visible-text.js';
import type { Diagnosis } from '../../upstream/upstream-client.js';
import { type FailureReason, UpstreamError } from '../../upstream/upstream-error.js';

const FIELD_ERRORS = z.object({
  fields: z.array(z.object({ name: z.string(), messages: z.array(z.string()).catch([]) })),
});
const ERROR_BODY = z.object({
  error: z.object({
    code: z.string(),
    message: z.string().catch(''),
    details: FIELD_ERRORS.catch({ fields: [] }),
  }),
});

/** By code, because one status has many meanings: a 403 may also be maintenance or a resource limit. */
const REASONS = new Map<string, FailureReason>([
  ['unauthorized', 'credentials_rejected'],
  ['forbidden', 'scope_denied'],
  ['token_readonly', 'scope_denied'],
  ['not_found', 'not_found'],
  ['maintenance', 'server_error'],
]);

/** The statuses up to 500 that the API document lists. */
const ERROR_STATUSES: readonly number[] = [400, 401, 403, 404, 405, 409, 410, 412, 422, 423, 429, 500];
/** Hetzner's own gateway sends these when the API did not respond. */
const GATEWAY_CODES: readonly string[] = ['timeout', 'bad_gateway'];

const MESSAGE_SEPARATOR = ', saying ';

export function diagnoseError(status: number, body: unknown): Diagnosis | undefined {
  const error = ERROR_BODY.safeParse(body).data?.error;
  if (!error) return undefined;
  const { code, message, details } = error;
  const fieldList =
    details.fields.length > 0 ? ` in ${details.fields.map(({ name }) => name).join(', ')}` : '';
  const upstreamMessage = [message, ...details.fields.flatMap(({ messages }) => messages)].join('; ');
  return {
    reason: status === 410 ? 'route_absent' : (REASONS.get(code) ?? 'rejected'),
    detail: createExcerpt(`${code}${fieldList}${MESSAGE_SEPARATOR}${upstreamMessage}`),
    code,
  };
}

/** Whether Hetzner's API itself, and not a gateway, produced the error response with `status` and `body`. */
export function isHetznerError(status: number, body: unknown): boolean {
  const code = ERROR_BODY.safeParse(body).data?.error.code ?? '';
  if (status === 429) return code === 'rate_limit_exceeded';
  return ERROR_STATUSES.includes(status) && /^[a-z][a-z\d_]*$/.test(code) && !GATEWAY_CODES.includes(code);
}

/** Removes Hetzner's message from `error`, since it may echo a secret from the request body. */
export function stripUpstreamMessage(error: unknown): unknown {
  if (!(error instanceof UpstreamError)) return error;
  const [detail = ''] = error.failure.detail.split(MESSAGE_SEPARATOR);
  return new UpstreamError({ ...error.failure, detail });
}
