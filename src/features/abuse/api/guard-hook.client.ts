import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import * as z from 'zod';
import { Settings } from '../../../settings/settings.js';
import { type ReadContext, ToolError } from '../../../toolkit/index.js';
import { RateLimit } from '../../../toolkit/rate-limit.js';
import { defineRoute } from '../../../upstream/route.js';
import { type Diagnosis, UpstreamClient } from '../../../upstream/upstream-client.js';

const REPORT = defineRoute('GET /report', z.json());

/** The client of an operator's own abuse detector, whose report has no fixed schema. */
@Injectable()
export class GuardHookClient implements OnApplicationShutdown {
  private readonly upstream: UpstreamClient | undefined;
  // Each request makes the hook scan the billing database.
  private readonly rateLimit = new RateLimit('reports from the abuse hook', 5, 300_000);

  constructor(settings: Settings) {
    const { HQ_MCP_TUNNEL_ABUSE_URL: baseUrl, HQ_MCP_GUARD_HOOK_TOKEN: token } = settings.values;
    if (!baseUrl || !token) return;
    const headers = { 'x-guard-token': token };
    this.upstream = new UpstreamClient(
      { system: 'abuse_hook', baseUrl, headers, diagnose: diagnoseError },
      settings,
    );
  }

  async fetchReport(
    context: ReadContext,
  ): Promise<{ state: 'read' | 'failed' | 'not_configured'; report: unknown }> {
    const { upstream } = this;
    if (!upstream) return { state: 'not_configured', report: null };
    try {
      await this.rateLimit.consumePoints();
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      context.addWarning('hook_rate_limited', `${error.message}.`);
      return { state: 'failed', report: null };
    }
    const request = upstream
      .sendRequest(REPORT)
      .then((response) => upstream.decodeResponse(REPORT, response, REPORT.responseSchema));
    const { ok, value = null } = await context.readSource("the hook's report", request);
    return { state: ok ? 'read' : 'failed', report: value };
  }

  async onApplicationShutdown(): Promise<void> {
    await this.upstream?.closePool();
  }
}

function diagnoseError(status: number): Diagnosis | undefined {
  if (status !== 401 && status !== 403) return undefined;
  return { reason: 'credentials_rejected', detail: 'the hook rejected HQ_MCP_GUARD_HOOK_TOKEN' };
}
