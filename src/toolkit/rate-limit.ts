import { RateLimiterMemory } from 'rate-limiter-flexible';
import { ToolError } from './tool-error.js';

/** A fixed window for each key, in this process's memory. */
export class RateLimit {
  private readonly limiter: RateLimiterMemory;

  constructor(
    private readonly description: string,
    private readonly limit: number,
    private readonly windowMs: number,
  ) {
    this.limiter = new RateLimiterMemory({ points: limit, duration: windowMs / 1000 });
  }

  /** Throws `budget` when the key has used up its window. */
  async consumePoints(key = 'everyone', points = 1): Promise<void> {
    const { consumedPoints, msBeforeNext } = await this.limiter.penalty(key, points);
    if (consumedPoints <= this.limit) return;
    const rule = `At most ${this.limit} ${this.description} in ${this.windowMs / 1000} s`;
    throw new ToolError('budget', `${rule}; try again in ${Math.ceil(msBeforeNext / 1000)} s`, {
      retryAfterMs: msBeforeNext,
    });
  }
}
