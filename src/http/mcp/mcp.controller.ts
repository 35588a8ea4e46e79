import { All, Controller, Req, Res } from '@nestjs/common';
import type { Request, Response } from 'express';
import { McpHttpHandler } from '../../mcp/mcp-http.handler.js';
import type { Caller } from '../../toolkit/caller.js';
import { HttpCaller } from '../auth/http-caller.decorator.js';

const PARSE_ERROR = -32_700;
const SERVER_ERROR = -32_000;

/** Stateless, so that any replica can serve any request. */
@Controller('mcp')
export class McpController {
  constructor(private readonly handler: McpHttpHandler) {}

  @All()
  async handleRequest(
    @HttpCaller('mcp') caller: Caller,
    @Req() request: Request,
    @Res() response: Response,
  ): Promise<void> {
    // Only browsers send Origin. Rejecting it prevents DNS rebinding.
    if (request.headers.origin)
      return sendRpcError(response, 403, SERVER_ERROR, 'requests with an Origin header are not accepted');
    if (request.method !== 'POST')
      return sendRpcError(
        response.set('Allow', 'POST'),
        405,
        SERVER_ERROR,
        `method ${request.method} is not allowed; use POST`,
      );
    // `McpLimitsMiddleware` has parsed the body.
    const message: unknown = request.body;
    if (message === undefined) return sendRpcError(response, 400, PARSE_ERROR, 'the body is not valid JSON');
    return this.handler.serveMessage(caller, request, response, message);
  }
}

function sendRpcError(response: Response, status: number, code: number, message: string): void {
  response.status(status).json({ jsonrpc: '2.0', error: { code, message }, id: null });
}
