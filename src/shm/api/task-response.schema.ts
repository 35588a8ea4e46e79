import * as z from 'zod';
import { createExcerpt } from '../../redaction/visible-text.js';
import { numeric, text, withNullFallback } from './shm-values.js';

/** The panel's validation error for one request field. */
const fieldError = z.object({ path: z.array(text), message: text });

/** A transport's response on a task. `request`, `server` and the inside of `mail` hold credentials and message text, and are never read. */
export const taskResponse = z.object({
  error: withNullFallback(z.json()),
  message: withNullFallback(text),
  msg: withNullFallback(text),
  result: withNullFallback(z.string().transform((output) => ({ empty: output === '' }))),
  status: withNullFallback(z.object({ code: numeric })),
  response: withNullFallback(
    z.object({
      message: withNullFallback(text),
      errorCode: withNullFallback(text),
      ok: withNullFallback(z.boolean()),
      errors: withNullFallback(z.array(fieldError)),
    }),
  ),
  mail: withNullFallback(z.object({})),
  /** Not SHM's own: a template that sends by itself may record the outcome here. */
  delivery: withNullFallback(
    z.object({
      status: withNullFallback(text),
      code: withNullFallback(numeric),
      reason: withNullFallback(text),
    }),
  ),
  spool: withNullFallback(z.object({ duration: withNullFallback(numeric) })),
});

export type TaskResponse = z.infer<typeof taskResponse>;

/** SHM records an HTTP 4xx as SUCCESS, so the task's status is not consulted. */
export function extractTaskError({ error, status, response: body }: TaskResponse): string | null {
  if (!error && (status?.code ?? 0) < 400) return null;
  const summary = typeof error === 'string' ? error : error ? JSON.stringify(error) : `HTTP ${status?.code}`;
  const fields = body?.errors?.map(({ path, message }) => `${path.join('.')} (${message})`).join(', ');
  return createExcerpt([summary, body?.errorCode, body?.message, fields].filter(Boolean).join(': '));
}
