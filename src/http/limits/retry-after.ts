import type { Response } from 'express';

export function setRetryAfter(response: Response, retryAfterMs: number | undefined): void {
  if (retryAfterMs !== undefined)
    response.set('Retry-After', String(Math.max(1, Math.ceil(retryAfterMs / 1000))));
}
