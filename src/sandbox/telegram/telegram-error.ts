/** An error response of the Bot API. */
export class TelegramError extends Error {
  constructor(
    readonly status: number,
    description: string,
    readonly retryAfterSeconds?: number,
  ) {
    super(description);
  }
}

export function createBadRequest(description: string): TelegramError {
  return new TelegramError(400, `Bad Request: ${description}`);
}

export function createRateLimitError(seconds: number): TelegramError {
  return new TelegramError(429, `Too Many Requests: retry after ${seconds}`, seconds);
}
