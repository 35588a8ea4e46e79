import { isUndefined, omitBy } from 'es-toolkit';
import type { SeededCase } from '../seeded-cases.js';
import type { NewUser, PanelUser } from '../remna/panel-state.js';
import type { ServiceRow } from '../shm/db/rows.js';
import type { BusinessBuilder, Customer } from './business-builder.js';
import { NAME_PREFIX } from './conventions.js';
import { generateSearchablePerson, type Person } from './people.js';

const JOINED_DAYS_AGO = 120;

/** Builds the records of one seeded case. The first service and the first panel user identify the case. */
export class CaseBuilder {
  private customer: Customer | undefined;
  private userServiceId: number | undefined;
  private panelUser: PanelUser | undefined;

  constructor(
    readonly business: BusinessBuilder,
    private readonly serial: number,
  ) {}

  /** Returns the case's customer, creating it on the first call. */
  ensureCustomer(details: Partial<Person> = {}): Customer {
    const { business } = this;
    this.customer ??= business.addCustomer(
      { ...generateSearchablePerson(business.random, this.serial), ...details },
      business.getTimeDaysAgo(JOINED_DAYS_AGO),
    );
    return this.customer;
  }

  addPaidService(renewedDaysAgo: number = 10, periods: number = 3): ServiceRow {
    const { billing, catalogue } = this.business;
    const renewedMs = this.business.getTimeDaysAgo(renewedDaysAgo);
    return this.registerService(
      billing.addPaidService(this.ensureCustomer().client, catalogue.tariffs.month, renewedMs, periods),
    );
  }

  addUnpaidService(): ServiceRow {
    const { billing, catalogue } = this.business;
    return this.registerService(
      billing.addUnpaidService(
        this.ensureCustomer().client,
        catalogue.tariffs.month,
        this.business.getTimeDaysAgo(1),
      ),
    );
  }

  /** Adds a service that was paid `minutesAgo` and is waiting for its CREATE task. */
  addServiceInProgress(minutesAgo: number): ServiceRow {
    return Object.assign(this.addPaidService(minutesAgo / (24 * 60), 1), { status: 'PROGRESS' as const });
  }

  addProvisionedUser(
    overrides: Partial<NewUser> = {},
    service: ServiceRow = this.addPaidService(),
  ): PanelUser {
    const user = this.business.addProvisionedUser(this.ensureCustomer(), service, overrides);
    this.panelUser ??= user;
    return user;
  }

  addUnlinkedPanelUser(fields: Omit<NewUser, 'expireAt'>): void {
    const { panel } = this.business;
    const expireAt = this.business.getTimeDaysAgo(-200);
    this.panelUser = panel.addUser({ expireAt, activeInternalSquads: [panel.squads.main.uuid], ...fields });
  }

  addUserOfUnknownService(): void {
    this.userServiceId = this.business.shm.services.skipId();
    this.addUnlinkedPanelUser({ username: `${NAME_PREFIX}${this.userServiceId}` });
  }

  buildCase(): SeededCase {
    const { customer, userServiceId } = this;
    const { panel } = this.business;
    const user = this.panelUser && panel.users.findById(this.panelUser.id);
    const identifiers: SeededCase = {
      userId: customer?.client.user_id,
      login: customer?.person.login,
      email: customer?.person.email,
      phone: customer?.person.phone,
      telegramId: customer?.person.telegramId,
      telegramName: customer?.person.telegramName,
      userServiceId,
      panelUserId: user?.id,
      panelUsername: user?.username,
      subscriptionUrl: user && panel.renderUser(user).subscriptionUrl,
    };
    return omitBy(identifiers, isUndefined);
  }

  private registerService(service: ServiceRow): ServiceRow {
    this.userServiceId ??= service.user_service_id;
    return service;
  }
}
