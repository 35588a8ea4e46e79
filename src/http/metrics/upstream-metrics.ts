import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Histogram, Registry } from 'prom-client';
import { type Exchange, exchanges } from '../../upstream/exchange-channel.js';
import { DURATION_BUCKETS_SECONDS } from './call-metrics.js';

@Injectable()
export class UpstreamMetrics implements OnModuleInit, OnModuleDestroy {
  private readonly durations: Histogram<'system' | 'status'>;

  constructor(registry: Registry) {
    this.durations = new Histogram({
      name: 'hq_mcp_upstream_duration_seconds',
      help: 'Duration of backend requests, excluding queue time. Status is 2xx, 4xx, 429, 5xx or none.',
      labelNames: ['system', 'status'],
      buckets: DURATION_BUCKETS_SECONDS,
      registers: [registry],
    });
  }

  onModuleInit(): void {
    exchanges.subscribe(this.recordExchange);
  }

  onModuleDestroy(): void {
    exchanges.unsubscribe(this.recordExchange);
  }

  private readonly recordExchange = (message: unknown): void => {
    const { system, status, seconds } = message as Exchange;
    this.durations.observe({ system, status: classifyStatus(status) }, seconds);
  };
}

function classifyStatus(status: number | undefined): string {
  if (status === undefined) return 'none';
  return status === 429 ? '429' : `${Math.floor(status / 100)}xx`;
}
