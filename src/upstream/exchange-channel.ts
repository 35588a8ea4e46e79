import { channel } from 'node:diagnostics_channel';
import type { HttpResponse } from './http-transport.js';

export interface Exchange {
  system: string;
  /** Undefined when no response arrived. */
  status: number | undefined;
  seconds: number;
}

/** Publishes upstream requests, so that neither the clients nor the stdio entry import the metrics. */
export const exchanges = channel('hq-mcp:upstream:exchange');

export function observeExchange(system: string, exchange: Promise<HttpResponse>): Promise<HttpResponse> {
  if (!exchanges.hasSubscribers) return exchange;
  const started = performance.now();
  const publishExchange = (status?: number): void =>
    exchanges.publish({ system, status, seconds: (performance.now() - started) / 1000 } satisfies Exchange);
  exchange.then(
    ({ status }) => publishExchange(status),
    () => publishExchange(),
  );
  return exchange;
}
