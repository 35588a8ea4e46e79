import type { ServiceRow, TariffRow } from '../shm/db/rows.js';
import { convertPeriodToMs } from '../shm/time.js';
import { DAY_MS } from '../units.js';
import type { BusinessBuilder, Customer } from './business-builder.js';
import { generatePerson } from './people.js';

const POPULAR_TARIFFS = [
  'month',
  'month',
  'month',
  'month',
  'month',
  'quarter',
  'quarter',
  'year',
  'family',
] as const;
const MAX_PERIODS = 5;
// The minimum account age for one paid month, its expiry and the removal of the service.
const MIN_CHURN_AGE_DAYS = 60;

/** Adds a customer whose SHM and panel records are consistent. */
export function addOrdinaryCustomer(business: BusinessBuilder, serial: number, ageDays: number): void {
  const { random, shm } = business;
  if (random.generateBoolean(0.01)) shm.clients.skipId();
  if (random.generateBoolean(0.02)) shm.services.skipId();
  const customer = business.addCustomer(generatePerson(random, serial), business.getTimeDaysAgo(ageDays));
  const history = new CustomerHistoryBuilder(business, customer, ageDays);
  const canChurn = ageDays > MIN_CHURN_AGE_DAYS;

  if (random.generateBoolean(0.02)) {
    customer.client.block = 1;
    if (canChurn) history.addLapsedService();
    return;
  }
  const roll = random.generateFraction();
  if (roll < 0.06) return;
  if (roll < 0.09) history.addUnpaidService();
  else if (roll < 0.13) history.addTrialService();
  else if (roll < 0.23 && canChurn) history.addLapsedService();
  else if (roll < 0.3 && canChurn) history.addRemovedService();
  else history.addActiveService();
  if (roll > 0.96) history.addActiveService();
}

class CustomerHistoryBuilder {
  constructor(
    private readonly business: BusinessBuilder,
    private readonly customer: Customer,
    private readonly ageDays: number,
  ) {}

  addActiveService(): void {
    const { random, catalogue, billing } = this.business;
    const tariff = catalogue.tariffs[random.pickItem(POPULAR_TARIFFS)];
    const service = this.addPaidService(tariff, this.pickDaysSinceRenewal(tariff));
    if (tariff.children) billing.addChild(service, catalogue.tariffs.extraDevices);
    const user = this.business.addProvisionedUser(this.customer, service, {
      hwidDeviceLimit: tariff.children ? 10 : 3,
    });
    if (random.generateBoolean(0.4)) this.business.addDevice(user);
  }

  addTrialService(): void {
    const { trial } = this.business.catalogue.tariffs;
    const service = this.business.billing.addPaidService(
      this.customer.client,
      trial,
      this.business.getTimeDaysAgo(this.pickDaysSinceRenewal(trial)),
      1,
    );
    this.business.addProvisionedUser(this.customer, service, { tag: 'TRIAL' });
  }

  addUnpaidService(): void {
    const { billing, catalogue, random } = this.business;
    const orderedMs = this.business.getTimeDaysAgo(random.generateFraction() * Math.min(this.ageDays, 9));
    billing.addUnpaidService(this.customer.client, catalogue.tariffs.month, orderedMs);
  }

  addLapsedService(): void {
    const { billing, catalogue, random } = this.business;
    const service = this.addPaidService(catalogue.tariffs.month, 31 + random.generateFraction() * 8);
    billing.blockUnpaidRenewal(service);
    this.business.addProvisionedUser(this.customer, service, {
      status: random.generateBoolean(0.8) ? 'DISABLED' : 'EXPIRED',
    });
  }

  addRemovedService(): void {
    const { catalogue, random } = this.business;
    const service = this.addPaidService(
      catalogue.tariffs.month,
      41 + random.generateFraction() * (this.ageDays - 42),
    );
    service.status_before = 'BLOCK';
    service.status = 'REMOVED';
  }

  /** Leaves at least one day of the period, so that nothing expires while the sandbox runs. */
  private pickDaysSinceRenewal(tariff: TariffRow): number {
    return this.business.random.generateFraction() * Math.min(this.ageDays, getPeriodDays(tariff) - 1);
  }

  private addPaidService(tariff: TariffRow, renewedDaysAgo: number): ServiceRow {
    const { billing, random } = this.business;
    const possiblePeriods = 1 + Math.floor((this.ageDays - renewedDaysAgo) / getPeriodDays(tariff));
    const periods = Math.min(possiblePeriods, random.generateInteger(1, MAX_PERIODS));
    return billing.addPaidService(
      this.customer.client,
      tariff,
      this.business.getTimeDaysAgo(renewedDaysAgo),
      periods,
    );
  }
}

function getPeriodDays(tariff: TariffRow): number {
  return convertPeriodToMs(tariff.period) / DAY_MS;
}
