import type { NextFunction, Request, RequestHandler, Response } from 'express';
import { memoize } from 'es-toolkit';
import { getRequestCaller } from '../auth/http-caller.decorator.js';
import { RateLimit } from '../../toolkit/rate-limit.js';

const WINDOW_MS = 60_000;
/** An open console sends fewer than 100 to any group of routes. */
const MIN_REQUESTS_PER_WINDOW = 300;

/** Limits each caller on one group of routes. The counter is separate from other groups' and from tool calls'. */
export function createRouteLimit(groupName: string): RequestHandler {
  const getRateLimit = memoize((limit: number) => new RateLimit(`${groupName} requests`, limit, WINDOW_MS));
  return async (_request: Request, response: Response, next: NextFunction): Promise<void> => {
    const { name, limits } = getRequestCaller(response);
    // A busy bot may list the tools before each call.
    const callsPerWindow = Math.ceil((limits.calls * WINDOW_MS) / limits.windowMs);
    await getRateLimit(Math.max(MIN_REQUESTS_PER_WINDOW, callsPerWindow)).consumePoints(name);
    next();
  };
}
