import { memoize } from 'es-toolkit';
import express, { type NextFunction, type Request, type Response } from 'express';
import { getRequestCaller } from '../auth/http-caller.decorator.js';

// As text, because `/mcp` and REST each report malformed JSON in their own envelope.
const getBodyParser = memoize((limit: number) => express.text({ type: () => true, limit }));

export function readBody(request: Request, response: Response, next: NextFunction): void {
  getBodyParser(getRequestCaller(response).limits.bodyBytes)(request, response, next);
}
