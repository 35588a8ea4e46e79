import { createClient, type ClientDetails, type ScenarioClient } from './clients.js';
import {
  deleteStaleUsers,
  findPanelUser,
  NAME_PREFIX,
  STORAGE_PREFIX,
  ensureWorkingSquad,
  type ScenarioPanelUser,
} from './panel-users.js';
import { SystemsApi } from './systems-api.js';
import { createTariff, readShmZone, type ScenarioTariff, type TariffDetails } from './tariffs.js';
import { generateUniqueName, generatePhone, generateTelegramId } from './unique.js';

export type { ScenarioEnv } from './systems-api.js';
export type { ScenarioClient, ScenarioPanelUser, ScenarioTariff };
export { generateUniqueName, generatePhone, generateTelegramId };

export interface ScenarioService {
  userServiceId: number;
  userId: number;
  status: string;
  /** In SHM's format and zone. */
  expire: string | null;
}

export interface ScenarioCustomer {
  client: ScenarioClient;
  tariff: ScenarioTariff;
  service: ScenarioService;
  panelUser: ScenarioPanelUser;
}

type ServiceOrId = ScenarioService | number;

const GRACE_SECONDS = 1260;

/** Sets up data through the systems' own APIs only, so that one test runs on the sandbox and on real installations. */
export class Scenario extends SystemsApi {
  createClient(details: ClientDetails = {}): Promise<ScenarioClient> {
    return createClient(this, details);
  }

  async blockClient({ userId }: ScenarioClient): Promise<void> {
    await this.requestShmRow('POST', '/admin/user', { body: { user_id: userId, block: 1 } });
  }

  /** SHM's worker then spends the money on the client's unpaid services. */
  async addPayment({ userId }: ScenarioClient, amount: number): Promise<void> {
    const body = { user_id: userId, money: amount, pay_system_id: 'manual' };
    await this.requestShmRow('PUT', '/admin/user/payment', { body });
  }

  createTariff(details: TariffDetails = {}): Promise<ScenarioTariff> {
    return createTariff(this, details);
  }

  /** Does not wait: with provisioning, the returned service is still in PROGRESS. */
  async orderService({ userId }: ScenarioClient, tariff: ScenarioTariff): Promise<ScenarioService> {
    const body = { user_id: userId, service_id: tariff.serviceId };
    if (tariff.provisioning === 'panel') {
      // The worker may call the panel before the order returns, so a dry run finds the next service id in advance.
      const dryRunResult = await this.requestShmRow('PUT', '/admin/service/order', {
        query: { dry_run: 1 },
        body,
      });
      await deleteStaleUsers(this, dryRunResult.user_service_id + 1);
    }
    const service = toService(await this.requestShmRow('PUT', '/admin/service/order', { body }));
    if (tariff.provisioning !== 'panel') await deleteStaleUsers(this, service.userServiceId);
    return service;
  }

  waitForService(service: ServiceOrId, status: string): Promise<ScenarioService> {
    const query = { filter: { user_service_id: getServiceId(service) } };
    return this.waitUntil(`service ${getServiceId(service)} to be ${status}`, async () => {
      const row = await this.requestShmRow('GET', '/admin/user/service', { query });
      return row.status === status && toService(row);
    });
  }

  /** Waits until the service's queued task has `status`, and returns its row. */
  waitForTask(service: ServiceOrId, status: string): Promise<any> {
    const query = { filter: { status, settings: { user_service_id: getServiceId(service) } } };
    return this.waitUntil(
      `a ${status} task`,
      async () => (await this.requestShmRows('GET', '/admin/spool', { query }))[0],
    );
  }

  async pauseTask(service: ServiceOrId): Promise<void> {
    const { id } = await this.waitForTask(service, 'FAIL');
    await this.requestShmRow('POST', '/admin/spool/manual/pause', { body: { id } });
  }

  /** Only CREATE is ever bound, so the panel user stays as it is. */
  async stopService(service: ScenarioService): Promise<ScenarioService> {
    await this.requestShmRow('POST', '/admin/user/service/stop', { body: getServiceKeys(service) });
    return this.waitForService(service, 'BLOCK');
  }

  async removeService(service: ScenarioService): Promise<ScenarioService> {
    if (service.status !== 'NOT PAID') await this.stopService(service);
    await this.requestShmRows('DELETE', '/admin/user/service', { query: getServiceKeys(service) });
    return this.waitForService(service, 'REMOVED');
  }

  /** `overrides` are fields of the panel's `POST users`. */
  async createPanelUser(service: ScenarioService, overrides: object = {}): Promise<ScenarioPanelUser> {
    const expiry = service.expire
      ? Temporal.PlainDateTime.from(service.expire).toZonedDateTime(await readShmZone(this)).epochMilliseconds
      : Date.now() + 30 * 86_400_000;
    return this.requestPanelData('POST', 'users', {
      username: `${NAME_PREFIX}${service.userServiceId}`,
      expireAt: new Date(expiry + GRACE_SECONDS * 1000).toISOString(),
      description: `US_ID: ${service.userId}`,
      activeInternalSquads: [await ensureWorkingSquad(this)],
      ...overrides,
    });
  }

  findServicePanelUser(service: ServiceOrId): Promise<ScenarioPanelUser | undefined> {
    return findPanelUser(this, `${NAME_PREFIX}${getServiceId(service)}`);
  }

  async storeSnapshot(service: ScenarioService, panelUser: ScenarioPanelUser): Promise<void> {
    const name = `${STORAGE_PREFIX}${service.userServiceId}`;
    const body = { user_id: service.userId, name, data: { response: panelUser } };
    await this.requestShmRow('PUT', '/admin/storage/manage', { body });
  }

  async addDevice({ id }: ScenarioPanelUser, fields: object = {}): Promise<void> {
    const device = {
      hwid: `EXAMPLE-${generateUniqueName()}`,
      platform: 'iOS',
      deviceModel: 'iPhone 15',
      ...fields,
    };
    await this.requestPanelData('POST', 'hwid/devices', { userId: id, ...device });
  }

  /** A client with every kind of identifier, who has paid for a service and ordered it. */
  async createPayingCustomer(
    provisioning: TariffDetails['provisioning'] = 'none',
    details: ClientDetails = {},
  ): Promise<Omit<ScenarioCustomer, 'panelUser'>> {
    const name = generateUniqueName();
    const identifiers = {
      email: `${name}@example.com`,
      phone: generatePhone(),
      telegramId: generateTelegramId(),
      telegramName: `${name}_tg`,
    };
    const [client, tariff] = await Promise.all([
      this.createClient({ ...identifiers, ...details }),
      this.createTariff({ provisioning }),
    ]);
    if (provisioning === 'none') {
      await this.addPayment(client, tariff.cost);
      return { client, tariff, service: await this.orderService(client, tariff) };
    }
    // Ordering first keeps the payment's own task from failing on a service in PROGRESS.
    const ordered = await this.orderService(client, tariff);
    await this.addPayment(client, tariff.cost);
    const finishes = provisioning === 'panel' || provisioning === 'rejected';
    if (!finishes) await this.waitForTask(ordered, provisioning === 'stuck' ? 'STUCK' : 'FAIL');
    return { client, tariff, service: await this.waitForService(ordered, finishes ? 'ACTIVE' : 'PROGRESS') };
  }

  /** A paying customer with a panel user and its snapshot. */
  async createHealthyCustomer(
    details: ClientDetails = {},
    panelOverrides: object = {},
  ): Promise<ScenarioCustomer> {
    const customer = await this.createPayingCustomer('none', details);
    const panelUser = await this.createPanelUser(customer.service, panelOverrides);
    await this.storeSnapshot(customer.service, panelUser);
    return { ...customer, panelUser };
  }
}

function toService(row: any): ScenarioService {
  return { userServiceId: row.user_service_id, userId: row.user_id, status: row.status, expire: row.expire };
}

function getServiceId(service: ServiceOrId): number {
  return typeof service === 'number' ? service : service.userServiceId;
}

function getServiceKeys({ userId, userServiceId }: ScenarioService): Record<string, number> {
  return { user_id: userId, user_service_id: userServiceId };
}
