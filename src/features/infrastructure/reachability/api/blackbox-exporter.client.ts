import * as z from 'zod';
import type { ProbeEndpoint } from '../../../../settings/monitor-values.js';
import type { Settings } from '../../../../settings/settings.js';
import { defineRoute } from '../../../../upstream/route.js';
import { type Diagnosis, UpstreamClient } from '../../../../upstream/upstream-client.js';

const PROBE = defineRoute('GET /probe', z.string());
/** The exporter stops waiting for a target half a second before this. */
const PROBE_TIMEOUT_SECONDS = 5;
/** A censor drops packets, so each blocked target occupies a request until the timeout. */
const CONCURRENCY = 32;

/** One Prometheus blackbox_exporter. */
export class BlackboxExporterClient {
  readonly name: string;
  readonly vantage: ProbeEndpoint['vantage'];
  private readonly upstream: UpstreamClient;

  constructor(
    { vantage, baseUrl, login, password }: ProbeEndpoint,
    private readonly settings: Settings,
  ) {
    this.name = new URL(baseUrl).host;
    this.vantage = vantage;
    const headers = {
      accept: 'text/plain',
      'x-prometheus-scrape-timeout-seconds': String(PROBE_TIMEOUT_SECONDS),
      ...(login && { authorization: `Basic ${Buffer.from(`${login}:${password}`).toString('base64')}` }),
    };
    const timeoutMs = 2 * PROBE_TIMEOUT_SECONDS * 1000;
    this.upstream = new UpstreamClient(
      { system: 'probe', baseUrl, headers, diagnose: diagnoseError, timeoutMs, concurrency: CONCURRENCY },
      settings,
    );
  }

  /** Whether the exporter reached `target`, a `host:port`. Throws `UpstreamError` when it gave no result. */
  async probeTarget(target: string): Promise<boolean> {
    const query = { module: this.settings.values.HQ_MCP_PROBE_MODULE, target };
    // Not deduplicated: a replacement repeats the probe while its server boots.
    const { text } = await this.upstream.sendRequest(PROBE, { query, fresh: true });
    const [, value] = /^probe_success ([01])$/m.exec(text) ?? [];
    if (!value)
      throw this.upstream.createError(PROBE, 'unexpected_answer', 'the response lacks probe_success');
    return value === '1';
  }

  closePool(): Promise<void> {
    return this.upstream.closePool();
  }
}

function diagnoseError(status: number): Diagnosis | undefined {
  if (status === 400)
    return { reason: 'rejected', detail: 'the exporter lacks the module HQ_MCP_PROBE_MODULE' };
  if (status !== 401 && status !== 403) return undefined;
  return {
    reason: 'credentials_rejected',
    detail: 'the exporter rejected the credentials in HQ_MCP_PROBE_URLS',
  };
}
