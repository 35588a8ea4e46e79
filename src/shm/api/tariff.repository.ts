import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { ToolError } from '../../toolkit/index.js';
import type { Page, PageRequest } from '../../upstream/page.js';
import { defineRoute } from '../../upstream/route.js';
import { ClientScopedApi } from './client-scoped-api.js';
import { matchGreaterThan } from './shm-filter.js';
import type { RowOf, ShmTable } from './shm-table.js';
import { numeric, text } from './shm-values.js';
import { ShmClient } from './shm.client.js';
import { BILLING_TARIFFS, catalogTariff, tariffOffer, TARIFFS, tariffTerms } from './tariff.schema.js';

// These routes ignore `limit` and send no usable count.
const PRICE_LIST = defineRoute('GET /admin/service/order', z.array(catalogTariff));
const OFFERS = defineRoute('GET /admin/service/order', z.array(tariffOffer));
const CHILDREN = defineRoute('GET /admin/service/children', z.array(catalogTariff.extend({ qnt: numeric })));
const CATEGORIES = defineRoute('GET /admin/user/service/categories', z.array(text.nullable()));

export type Tariff = z.infer<typeof catalogTariff>;
export type Offer = z.infer<typeof tariffOffer>;
export type TariffTerms = z.infer<typeof tariffTerms>;
export type BillingTariff = RowOf<typeof BILLING_TARIFFS>;

@Injectable()
export class TariffRepository {
  constructor(
    private readonly shm: ShmClient,
    private readonly clientApi: ClientScopedApi,
  ) {}

  listTariffs(pageRequest: PageRequest): Promise<Page<Tariff>> {
    return this.shm.listRows(TARIFFS, pageRequest);
  }

  findById(serviceId: number): Promise<Tariff | null> {
    return this.findRow(TARIFFS, serviceId);
  }

  findBillingTariff(serviceId: number): Promise<BillingTariff | null> {
    return this.findRow(BILLING_TARIFFS, serviceId);
  }

  async requireBillingTariff(serviceId: number): Promise<BillingTariff> {
    const tariff = await this.findBillingTariff(serviceId);
    if (!tariff) throw new ToolError('target_not_found', `There is no such tariff: service_id=${serviceId}`);
    return tariff;
  }

  /** By `service_id`. The filter on the key includes deleted tariffs, on which services may still run. */
  async listBillingTariffs(): Promise<Map<number, BillingTariff>> {
    const tariffs = await this.shm.listAllRows(BILLING_TARIFFS, {
      where: { service_id: matchGreaterThan(0), deleted: [0, 1] },
    });
    return new Map(tariffs.map((tariff) => [tariff.service_id, tariff]));
  }

  listOrderable(): Promise<Tariff[]> {
    return this.shm.listAllRows(TARIFFS, { where: { allow_to_order: 1 }, sort: { direction: 'asc' } });
  }

  /** Without the discount and the bonus of the admin, for whom SHM prices it. */
  getPriceList(): Promise<Tariff[]> {
    return this.shm.call(PRICE_LIST);
  }

  listOffers(userId: number): Promise<Offer[]> {
    return this.clientApi.callAsClient(OFFERS, userId);
  }

  listChildren(serviceId: number): Promise<(Tariff & { qnt: number })[]> {
    return this.shm.call(CHILDREN, { query: { service_id: serviceId } });
  }

  async listCategories(): Promise<string[]> {
    return (await this.shm.call(CATEGORIES)).filter((category) => category !== null).sort();
  }

  /** Also passes `service_id` as a query parameter, without which SHM omits a deleted tariff. */
  private async findRow<Row>(table: ShmTable<Row>, service_id: number): Promise<Row | null> {
    return (await this.shm.listAllRows(table, { query: { service_id }, where: { service_id } }))[0] ?? null;
  }
}
