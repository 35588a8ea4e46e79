import { Injectable } from '@nestjs/common';
import { chunk } from 'es-toolkit';
import * as z from 'zod';
import { defineRoute } from '../../upstream/route.js';
import { readInBatches, SERVICE_BATCH_SIZE } from './bulk-reads.js';
import { IdScan } from './id-scan.js';
import {
  BILLING_SERVICES,
  RENEWABLE_SERVICES,
  SERVICE_IDS,
  SERVICE_SCHEDULES,
  SERVICE_STATES,
  SERVICE_STATUSES,
  SERVICES,
} from './service.schema.js';
import { matchGreaterThan, matchLiteral, type Where } from './shm-filter.js';
import type { RowOf, ShmTable } from './shm-table.js';
import { numeric } from './shm-values.js';
import { ShmClient } from './shm.client.js';

export type Service = RowOf<typeof SERVICES>;
export type ServiceState = RowOf<typeof SERVICE_STATES>;
export type BillingService = RowOf<typeof BILLING_SERVICES>;
export type RenewableService = RowOf<typeof RENEWABLE_SERVICES>;

const ORDER = defineRoute(
  'PUT /admin/service/order',
  z.tuple([z.object({ user_service_id: numeric })]),
  'moves-money',
);

/** The updated service, or 1 for a tariff change. SHM declines with HTTP 200 and null or no row. */
const stepResponse = z.array(z.union([z.object({ status: z.string() }), numeric, z.null()]));

const STEPS = {
  edit: defineRoute('POST /admin/user/service', stepResponse, 'writes'),
  stop: defineRoute('POST /admin/user/service/stop', stepResponse, 'writes'),
  activate: defineRoute('POST /admin/user/service/activate', stepResponse, 'moves-money'),
  touch: defineRoute('POST /admin/user/service/touch', stepResponse, 'moves-money'),
  change: defineRoute('POST /admin/user/service/change', stepResponse, 'moves-money'),
  delete: defineRoute('DELETE /admin/user/service', stepResponse, 'moves-money'),
};

export const EDIT_SERVICE = STEPS.edit;
export const SERVICE_WRITES = [ORDER, ...Object.values(STEPS)];

export type ServiceOperation = keyof typeof STEPS;

/** SHM omits removed and child services unless the filter names `user_service_id`. */
const INCLUDE_HIDDEN = matchGreaterThan(0);
const CURRENT_STATUSES = SERVICE_STATUSES.filter((status) => status !== 'REMOVED');
/** The rows that are fetched with a count, to detect an ignored filter. */
const COUNT_SAMPLE_SIZE = 100;

/** Queries by client or by id include removed and child services. */
@Injectable()
export class ServiceRepository {
  constructor(private readonly shm: ShmClient) {}

  /** Newest first. */
  listByClientId(userId: number): Promise<Service[]> {
    return this.listClientRows(SERVICES, userId);
  }

  listByClientIds(userIds: Iterable<number>): Promise<Service[]> {
    return readInBatches(userIds, (batch) => this.listClientRows(SERVICES, batch), 1);
  }

  listByIds(userServiceIds: Iterable<number>): Promise<Service[]> {
    return readInBatches(
      userServiceIds,
      (user_service_id) => this.shm.listAllRows(SERVICES, { where: { user_service_id } }),
      1,
    );
  }

  listBillingByClientId(userId: number): Promise<BillingService[]> {
    return this.listClientRows(BILLING_SERVICES, userId);
  }

  async listBillingByIds(userServiceIds: number[]): Promise<BillingService[]> {
    const batches = chunk(userServiceIds, SERVICE_BATCH_SIZE).map((user_service_id) =>
      this.shm.listAllRows(BILLING_SERVICES, { where: { user_service_id } }),
    );
    return (await Promise.all(batches)).flat();
  }

  /** Child services included, of any category if it is undefined. SHM cannot filter on a null one, which finds none. */
  async listNewestActive(category: string | null | undefined, limit: number): Promise<ServiceState[]> {
    if (category === null || category === '') return [];
    const where = {
      category: category && matchLiteral(category),
      status: 'ACTIVE',
      user_service_id: INCLUDE_HIDDEN,
    };
    return (await this.shm.fetchPage(SERVICE_STATES, { where, limit })).rows;
  }

  scanStates(): IdScan<ServiceState> {
    return new IdScan(this.shm, SERVICE_STATES, 'user_service_id');
  }

  /** Without removed services. */
  listRenewableByClientIds(userIds: Iterable<number>): Promise<RenewableService[]> {
    const status = CURRENT_STATUSES;
    return readInBatches(userIds, (user_id) =>
      this.shm.listAllRows(RENEWABLE_SERVICES, {
        where: { user_id, status, user_service_id: INCLUDE_HIDDEN },
        fresh: true,
      }),
    );
  }

  /** Child services are not counted. */
  async countActive(where: Where = {}): Promise<number> {
    const request = { where: { ...where, status: 'ACTIVE' }, limit: COUNT_SAMPLE_SIZE };
    return (await this.shm.fetchPage(SERVICE_IDS, request)).total;
  }

  /** The tariff's services that are not removed, child services included. */
  async countByTariff(service_id: number): Promise<number> {
    const where = { service_id, status: CURRENT_STATUSES, user_service_id: INCLUDE_HIDDEN };
    return (await this.shm.fetchPage(SERVICE_IDS, { where, limit: COUNT_SAMPLE_SIZE })).total;
  }

  /** Scans every service that is not removed, because SHM applies a filter on `next` to the tariff's column. */
  async countScheduled(serviceId: number): Promise<number> {
    const scan = new IdScan(this.shm, SERVICE_SCHEDULES, 'user_service_id', { status: CURRENT_STATUSES });
    let count = 0;
    await scan.resumeScan(await scan.startScan(), (rows) => {
      count += rows.filter(({ next }) => next === serviceId).length;
      return true;
    });
    return count;
  }

  /** Returns the `user_service_id` of the new service. */
  async orderService(body: {
    user_id: number;
    service_id: number;
    settings: { hq_plan: string };
  }): Promise<number> {
    return (await this.shm.call(ORDER, { body }))[0].user_service_id;
  }

  async applyOperation(
    operation: ServiceOperation,
    keys: { user_id: number; user_service_id: number },
    fields: object,
  ): Promise<z.infer<typeof stepResponse>[number] | undefined> {
    const request = operation === 'delete' ? { query: keys } : { body: { ...keys, ...fields } };
    return (await this.shm.call(STEPS[operation], request))[0];
  }

  private listClientRows<Row>(table: ShmTable<Row>, user_id: number | number[]): Promise<Row[]> {
    return this.shm.listAllRows(table, { where: { user_id, user_service_id: INCLUDE_HIDDEN } });
  }
}
