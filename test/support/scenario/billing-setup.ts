import { waitUntil } from '../wait-until.js';
import type { Scenario } from './scenario.js';
import { generateUniqueName } from './unique.js';

export type ServiceKeys = { user_id: number; user_service_id: number };

/** Clients, tariffs and services for the money tools, and their raw records. */
export class BillingSetup {
  constructor(private readonly api: Scenario) {}

  /** Sets the balance directly, because a payment would make SHM's worker bill the client's services mid-test. */
  async createClient(columns: object = {}): Promise<number> {
    const { userId } = await this.api.createClient();
    await this.editClient(userId, { balance: 0, ...columns });
    return userId;
  }

  async editClient(user_id: number, columns: object): Promise<void> {
    await this.api.requestShmRow('POST', '/admin/user', { body: { user_id, ...columns } });
  }

  async createTariff(cost: number, columns: object = {}): Promise<number> {
    const name = generateUniqueName();
    const body = { name, category: name, cost, period: 1, ...columns };
    return (await this.api.requestShmRow('PUT', '/admin/service', { body })).service_id;
  }

  async editTariff(service_id: number, columns: object): Promise<void> {
    await this.api.requestShmRow('POST', '/admin/service', { body: { service_id, ...columns } });
  }

  async orderService(user_id: number, service_id: number, terms: object = {}): Promise<ServiceKeys> {
    const body = { user_id, service_id, ...terms };
    const { user_service_id } = await this.api.requestShmRow('PUT', '/admin/service/order', { body });
    return { user_id, user_service_id };
  }

  /** Creates a client with `balance`, then orders a service that costs 300 a month. */
  async createSubscriber(
    balance: number,
    clientColumns: object = {},
    tariffColumns: object = {},
  ): Promise<ServiceKeys> {
    const [user_id, service_id] = await Promise.all([
      this.createClient({ balance, ...clientColumns }),
      this.createTariff(300, tariffColumns),
    ]);
    return this.orderService(user_id, service_id);
  }

  /** Creates a service that is ACTIVE but expired, by ordering it with a zero-length period. */
  async createOverdueService(
    balance: number,
    terms: object = {},
    tariffColumns: object = {},
  ): Promise<ServiceKeys> {
    const [user_id, service_id] = await Promise.all([
      this.createClient({ balance }),
      this.createTariff(300, { ...tariffColumns, period: 0 }),
    ]);
    const keys = await this.orderService(user_id, service_id, terms);
    await this.editTariff(service_id, { period: 1 });
    return keys;
  }

  /** Bills an overdue service. Its zero-length period may need a second to be in SHM's past. */
  async renewNow(keys: ServiceKeys): Promise<void> {
    const { withdraw_id } = (await this.readRecords(keys)).service;
    await waitUntil(async () => {
      await this.postServiceAction(keys, '/touch');
      return (await this.readRecords(keys)).service.withdraw_id !== withdraw_id;
    });
  }

  /** Queues a month that is marked as paid. */
  async addPrepaidPeriod(keys: ServiceKeys): Promise<void> {
    const { service_id } = (await this.readRecords(keys)).service;
    const period = { service_id, cost: 300, total: 300, months: 1, withdraw_date: '2020-01-01 00:00:00' };
    await this.api.requestShmRow('PUT', '/admin/user/service/withdraw', { body: { ...keys, ...period } });
  }

  async postServiceAction(
    keys: ServiceKeys,
    action: '' | '/stop' | '/touch',
    columns: object = {},
  ): Promise<void> {
    await this.api.requestShmRow('POST', `/admin/user/service${action}`, { body: { ...keys, ...columns } });
  }

  readClientRow(user_id: number): Promise<any> {
    return this.api.requestShmRow('GET', '/admin/user', { query: { user_id } });
  }

  async readRecords({ user_id, user_service_id }: ServiceKeys): Promise<{ client: any; service: any }> {
    const query = { filter: { user_service_id } };
    const [clientRow, service] = await Promise.all([
      this.readClientRow(user_id),
      this.api.requestShmRow('GET', '/admin/user/service', { query }),
    ]);
    return { client: clientRow, service };
  }
}
