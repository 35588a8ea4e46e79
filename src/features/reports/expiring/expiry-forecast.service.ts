import { Injectable } from '@nestjs/common';
import { sumBy } from 'es-toolkit';
import { fromCents, sumAmounts } from '../../../common/money.js';
import { getCurrentTime } from '../../../common/time.js';
import { type QueryOptions, type QueryResult, ReadModel } from '../../../read-model/index.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { ShmClient } from '../../../shm/api/shm.client.js';
import { BillingSnapshotService } from '../../../shm/domain/billing/billing-snapshot.service.js';
import { predictRenewals } from '../../../shm/domain/billing/model/renewal-forecast.js';
import type { BillingSnapshot } from '../../../shm/domain/billing/model/snapshot.js';
import { paginateRows, type ReadContext, toListing } from '../../../toolkit/index.js';
import type { PageRequest } from '../../../upstream/page.js';
import {
  type ExpiringAccount,
  type ExpiringRows,
  MissingRowError,
  readExpiringRows,
} from './expiring-rows.js';
import type { ExpiringClient, ExpiryForecast } from './expiry-forecast.schema.js';

/** The read model holds no names. */
export type ClientForecast = Omit<ExpiringClient, 'login' | 'full_name'>;

export interface ForecastRequest extends PageRequest {
  days: number;
  only_short: boolean;
  fresh: boolean;
}

const TABLES = ['services', 'withdrawals', 'clients', 'tariffs'] as const;

/** Forecasts the renewal of services that expire soon. */
@Injectable()
export class ExpiryForecastService {
  constructor(
    private readonly shm: ShmClient,
    private readonly readModel: ReadModel,
    private readonly clients: ClientRepository,
    private readonly snapshots: BillingSnapshotService,
  ) {}

  async buildForecast(
    { days, only_short, fresh, ...pageRequest }: ForecastRequest,
    context: ReadContext,
  ): Promise<ExpiryForecast> {
    const read = await context.readSource('the expiring clients', this.forecastClients(days, context, fresh));
    if (!read.ok) return { complete: false, as_of: null, days, totals: null, clients: null };
    const { value: clients, as_of } = read.value;

    const filterByOutlook = (expected: ClientForecast['outlook']): ClientForecast[] =>
      clients.filter(({ outlook }) => outlook === expected);
    const shortfalls = clients.map(({ shortfall }) => shortfall);
    const page = paginateRows(only_short ? filterByOutlook('short') : clients, pageRequest);
    const rows = await this.attachNames(page.rows, context);
    return {
      complete: context.degraded.length === 0,
      as_of,
      days,
      totals: {
        clients: clients.length,
        services: sumBy(clients, ({ services }) => services.length),
        short: filterByOutlook('short').length,
        will_not_renew: filterByOutlook('will_not_renew').length,
        renews: filterByOutlook('renews').length,
        renewalCost: sumAmounts(clients.map(({ renewalCost }) => renewalCost)),
        shortfall: shortfalls.every((each) => each !== null) ? sumAmounts(shortfalls) : null,
      },
      clients: toListing({ ...page, rows }, pageRequest),
    };
  }

  /** Soonest first. Fails if any source fails, since partial data could misreport a shortfall. */
  async forecastClients(
    days: number,
    context: ReadContext,
    fresh = false,
  ): Promise<QueryResult<ClientForecast[]>> {
    const zone = await this.shm.resolveZone();
    const readRows = (options: Omit<QueryOptions, 'tables'>): Promise<QueryResult<ExpiringRows>> =>
      this.readModel.runQuery({ tables: TABLES, ...options }, context, (database) => {
        const from = getCurrentTime(zone);
        return readExpiringRows(database, from, from.add({ days }));
      });
    const [clock, { value, as_of }] = await Promise.all([
      this.snapshots.readClock(),
      readRows({ fresh }).catch((error: unknown) => {
        if (!(error instanceof MissingRowError)) throw error;
        // The tables are refreshed separately, so one can be ahead of another.
        return readRows({ maxAgeMs: 0 });
      }),
    ]);
    const terms = { ...clock, tariffs: value.tariffs };
    return { value: value.accounts.map((account) => forecastClient(account, terms)), as_of };
  }

  private async attachNames(rows: ClientForecast[], context: ReadContext): Promise<ExpiringClient[]> {
    const userIds = rows.map(({ user_id }) => user_id);
    const { value: clients } = await context.readSource(
      'the names of clients',
      this.clients.listByIds(userIds),
    );
    return rows.map(({ user_id, ...forecast }) => {
      const client = clients?.find((each) => each.user_id === user_id);
      return { user_id, login: client?.login ?? null, full_name: client?.full_name ?? null, ...forecast };
    });
  }
}

function forecastClient(
  { client, services }: ExpiringAccount,
  terms: Omit<BillingSnapshot, 'funds' | 'services'>,
): ClientForecast {
  const [balance, bonus] = [fromCents(client.balance_cents), fromCents(client.bonus_cents)];
  const credit = client.credit_cents === null ? null : fromCents(client.credit_cents);
  const funds = {
    balance,
    bonus,
    credit: credit ?? 0,
    discount: client.discount ?? 0,
    can_overdraft: client.can_overdraft === 1,
  };
  const due = services.filter(({ isDue }) => isDue);
  const { renewals, shortfall } = predictRenewals({ ...terms, funds, services }, due);
  const allRenew = renewals.every(({ renewal }) => renewal.cost !== null);
  return {
    user_id: client.user_id,
    blocked: client.is_blocked === 1,
    outlook: shortfall !== 0 ? 'short' : allRenew ? 'renews' : 'will_not_renew',
    shortfall,
    renewalCost: sumAmounts(renewals.map(({ renewal }) => renewal.cost ?? 0)),
    balance,
    bonus,
    credit,
    services: renewals.map(({ service: { user_service_id, name, expire }, renewal }) => ({
      user_service_id,
      name,
      expire: expire ?? '',
      ...renewal,
    })),
  };
}
