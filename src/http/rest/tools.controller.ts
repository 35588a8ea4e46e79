import { Body, Controller, Get, Param, Post, Res } from '@nestjs/common';
import type { Response } from 'express';
import { HttpCaller } from '../auth/http-caller.decorator.js';
import type { RemoteCaller } from '../auth/remote-caller.js';
import { CallerLimiter } from '../limits/caller-limiter.js';
import { setRetryAfter } from '../limits/retry-after.js';
import { CallMetrics } from '../metrics/call-metrics.js';
import type { Caller } from '../../toolkit/caller.js';
import { parseArguments } from '../../toolkit/arguments/parse-arguments.js';
import { toToolError, getHttpStatus } from '../../toolkit/tool-error.js';
import { type Outcome, ToolExecutor } from '../../toolkit/tool-executor.js';
import { ToolListing } from '../../toolkit/tool-listing.js';
import { toRestErrorCode } from './openapi.js';

@Controller('v1/tools')
export class ToolsController {
  constructor(
    private readonly listing: ToolListing,
    private readonly executor: ToolExecutor,
    private readonly limiter: CallerLimiter,
    private readonly metrics: CallMetrics,
  ) {}

  @Get()
  listTools(@HttpCaller('rest') caller: Caller): object {
    return {
      profile: caller.profile,
      mode: caller.mode,
      transport: 'rest-facade',
      tools: this.listing.listTools(caller),
    };
  }

  @Post(':name')
  async callTool(
    @HttpCaller('rest') caller: RemoteCaller,
    @Param('name') name: string,
    @Body() body: string | undefined,
    @Res() response: Response,
  ): Promise<void> {
    const startedAt = performance.now();
    const outcome = await this.executeWithLimits(caller, name, body, response);
    const [tool, durationMs] = [name.slice(0, 64), Math.round(performance.now() - startedAt)];
    if (outcome.ok) {
      response
        .status(200)
        .json({ tool, outcome: 'ok', data: outcome.data, redaction: outcome.redaction, durationMs });
      return;
    }

    const { error } = outcome;
    const code = toRestErrorCode(error.code);
    setRetryAfter(response, error.retryAfterMs);
    response
      .status(getHttpStatus(error.code))
      .json({ tool, outcome: code, error: { ...error, code }, durationMs });
  }

  private async executeWithLimits(
    caller: RemoteCaller,
    name: string,
    body: string | undefined,
    response: Response,
  ): Promise<Outcome> {
    const disconnection = new AbortController();
    response.on('close', () => response.writableFinished || disconnection.abort());
    try {
      const args = parseArguments(body);
      await this.limiter.admitCalls(caller, response);
      return await this.executor.executeCall(caller, name, args, { signal: disconnection.signal });
    } catch (error) {
      const toolError = toToolError(error);
      this.metrics.countCall(caller, name, toolError.code);
      return this.executor.toFailedOutcome(toolError, caller);
    }
  }
}
