import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { LRUCache } from 'lru-cache';
import { MINUTE_MS } from '../../../common/time.js';
import type { QueryResult } from '../../../read-model/index.js';
import {
  type ClientForecast,
  ExpiryForecastService,
} from '../../reports/expiring/expiry-forecast.service.js';
import type { Finding } from '../finding.js';
import type { Check, CheckContext } from './check.js';

const LOOKAHEAD_DAYS = 3;
/** A forecast of this many clients would take most of the digest's time, so it is reused for a minute. */
const MIN_CACHED_CLIENT_COUNT = 1000;

@Injectable()
export class ExpiryCheck implements Check {
  readonly name = 'expiry';
  readonly backends = ['shm'] as const;
  readonly cadence = 'digest_only';
  private readonly cache = new LRUCache<'forecast', QueryResult<ClientForecast[]>>({
    max: 1,
    ttl: MINUTE_MS,
  });

  constructor(private readonly forecasts: ExpiryForecastService) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const { value: expiring } = await context.queryReadModel((fresh) => this.getForecast(fresh, context));
    const atRisk = expiring.filter(({ outlook }) => outlook !== 'renews');
    const underfunded = atRisk.filter(({ outlook }) => outlook === 'short');
    return [
      {
        severity: 'notice',
        kind: 'services_expiring',
        resource: { id: 'shm:expiry', name: 'Expiring services' },
        summary: `Of ${expiring.length} clients whose services expire within ${LOOKAHEAD_DAYS} days, ${underfunded.length} lack the balance and ${atRisk.length - underfunded.length} more will not be renewed.`,
        count: atRisk.length,
        examples: atRisk.map((client) => pick(client, ['user_id', 'outlook', 'shortfall'])),
        calls: [
          {
            tool: 'clients_expiring',
            arguments: { days: LOOKAHEAD_DAYS },
            why: 'List the clients and their shortfalls',
          },
        ],
      },
    ];
  }

  private async getForecast(fresh: boolean, context: CheckContext): Promise<QueryResult<ClientForecast[]>> {
    const cached = fresh ? undefined : this.cache.get('forecast');
    if (cached) return cached;
    const forecast = await this.forecasts.forecastClients(LOOKAHEAD_DAYS, context, fresh);
    this.cache.set('forecast', forecast.value.length >= MIN_CACHED_CLIENT_COUNT ? forecast : undefined);
    return forecast;
  }
}
