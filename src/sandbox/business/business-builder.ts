import type { NewDevice, NewUser, PanelState, PanelUser } from '../remna/panel-state.js';
import type { ClientRow, ServiceRow } from '../shm/db/rows.js';
import type { ShmState } from '../shm/shm-state.js';
import { parseShmTime, convertPeriodToMs } from '../shm/time.js';
import { DAY_MS, GIB } from '../units.js';
import { BillingHistoryBuilder } from './billing-history-builder.js';
import { installCatalogue, type Catalogue, type ProvisioningEvent } from './catalogue.js';
import { NAME_PREFIX, formatPanelDescription } from './conventions.js';
import { PanelSnapshot } from './panel-snapshot.js';
import type { Person } from './people.js';
import { computePanelExpiry, formatStorageName } from './provisioning-hook.js';
import type { Random } from './random.js';
import { SpoolHistoryBuilder } from './spool-history-builder.js';

export interface Customer {
  person: Person;
  client: ClientRow;
}

const DEVICES: readonly [NewDevice, ...NewDevice[]] = [
  { platform: 'iOS', osVersion: '18.2', deviceModel: 'iPhone 15', userAgent: 'Happ/3.2.1' },
  { platform: 'Android', osVersion: '15', deviceModel: 'Pixel 8', userAgent: 'v2RayTun/5.14' },
  { platform: 'Android', osVersion: '14', deviceModel: 'Redmi Note 13', userAgent: 'Happ/3.2.1' },
  { platform: 'Windows', osVersion: '11', deviceModel: 'Desktop', userAgent: 'Happ/1.0.2' },
];

/** Creates one customer's records consistently in SHM and in the panel. */
export class BusinessBuilder {
  readonly catalogue: Catalogue;
  readonly billing: BillingHistoryBuilder;
  readonly spool: SpoolHistoryBuilder;

  constructor(
    readonly shm: ShmState,
    readonly panel: PanelState,
    readonly random: Random,
    readonly nowMs: number,
  ) {
    this.catalogue = installCatalogue(shm);
    this.billing = new BillingHistoryBuilder(shm, random);
    this.spool = new SpoolHistoryBuilder(shm, this.catalogue, nowMs);
  }

  getTimeDaysAgo(days: number): number {
    return this.nowMs - Math.round((days * DAY_MS) / 1000) * 1000;
  }

  addCustomer(person: Person, joinedMs: number): Customer {
    return { person, client: this.billing.addClient(person, joinedMs) };
  }

  /** Adds the panel user, its snapshot in SHM storage, and the history row of the last event. */
  addProvisionedUser(customer: Customer, service: ServiceRow, overrides: Partial<NewUser> = {}): PanelUser {
    const user = this.addPanelUser(customer, service, overrides);
    const snapshot = new PanelSnapshot(this.panel, user);
    this.shm.storage.addEntry(service.user_id, formatStorageName(service), snapshot, service.created);
    const [event, atMs] = this.getLastEvent(service);
    this.spool.addFinishedTask(service, event, atMs, {
      code: event === 'CREATE' ? 201 : 200,
      body: snapshot,
    });
    return user;
  }

  /** Leaves `telegramId` and `email` empty for half of the users, as on real panels. */
  addPanelUser(
    { person, client }: Customer,
    service: ServiceRow,
    overrides: Partial<NewUser> = {},
  ): PanelUser {
    const createdAt = parseShmTime(service.created);
    const expireAt = computePanelExpiry(service, this.shm.clock);
    const hasContacts = this.random.generateBoolean(0.5);
    return this.panel.addUser({
      username: `${NAME_PREFIX}${service.user_service_id}`,
      expireAt,
      createdAt,
      description: formatPanelDescription(client.user_id, client.login),
      telegramId: hasContacts ? person.telegramId : null,
      email: hasContacts ? person.email : null,
      activeInternalSquads: [this.panel.squads.main.uuid],
      usedTrafficBytes: this.random.generateInteger(1, 80 * GIB),
      firstConnectedAt: createdAt,
      onlineAt: Math.max(createdAt, Math.min(expireAt, this.nowMs) - this.random.generateInteger(0, DAY_MS)),
      ...overrides,
    });
  }

  addDevice(user: PanelUser): void {
    this.panel.addDevice(user.id, { createdAt: user.createdAt, ...this.random.pickItem(DEVICES) });
  }

  commitRows(): void {
    this.billing.commitRows();
    this.spool.commitRows();
  }

  private getLastEvent(service: ServiceRow): [ProvisioningEvent, number] {
    const periodEndMs = parseShmTime(service.expire ?? service.created) + 1000;
    if (service.status === 'BLOCK') return ['BLOCK', periodEndMs];
    const renewedMs = periodEndMs - convertPeriodToMs(this.shm.tariffs.requireRow(service.service_id).period);
    return [renewedMs > parseShmTime(service.created) ? 'PROLONGATE' : 'CREATE', renewedMs];
  }
}
