import { isUndefined, omitBy, pick } from 'es-toolkit';
import type { ShmDatabase } from '../db/database.js';
import type { BonusRow, ClientRow, PaymentRow, ServiceRow, TariffRow } from '../db/rows.js';
import { toNumber, type JsonObject } from '../json.js';
import type { SpoolQueue } from '../db/spool-queue.js';
import type { Ledger, PaymentDetails } from './ledger.js';
import type { ServiceEvents } from './service-events.js';

export interface OrderOptions {
  cost?: number;
  months?: number;
  autoBill?: number;
  settings?: JsonObject | null;
}

const PAYMENT_EVENT = {
  kind: 'UserService',
  method: 'activate_services',
  name: 'PAYMENT',
  title: 'user payment',
};

const BONUS_EVENT = { ...PAYMENT_EVENT, name: 'BONUS', title: 'user payment with bonuses' };

/** Service lifecycle operations. Balances change first, and are not rolled back if provisioning fails. */
export class Billing {
  constructor(
    private readonly db: ShmDatabase,
    private readonly ledger: Ledger,
    private readonly events: ServiceEvents,
    private readonly queue: SpoolQueue,
  ) {}

  addPayment(client: ClientRow, details: PaymentDetails): PaymentRow {
    const payment = this.ledger.recordPayment(client, details);
    this.queue.enqueueTask(client.user_id, PAYMENT_EVENT, { pay_id: payment.id });
    return payment;
  }

  addBonus(client: ClientRow, amount: number, comment: BonusRow['comment']): BonusRow {
    const bonus = this.ledger.recordBonus(client, amount, comment);
    if (amount > 0) this.queue.enqueueTask(client.user_id, BONUS_EVENT, { bonus_id: bonus.id });
    return bonus;
  }

  orderService(client: ClientRow, tariff: TariffRow, terms: OrderOptions = {}): ServiceRow {
    const service = this.addService(client.user_id, tariff, terms, null);
    this.ledger.createWithdrawal(service, {
      ...this.ledger.getPeriodTerms(client, tariff),
      ...omitBy(pick(terms, ['cost', 'months']), isUndefined),
    });
    for (const { service_id, qnt } of tariff.children ?? []) {
      const childTariff = this.db.tariffs.requireRow(toNumber(service_id));
      const child = this.addService(client.user_id, childTariff, {}, service.user_service_id);
      if (childTariff.pay_always)
        this.ledger.createWithdrawal(child, {
          ...this.ledger.getPeriodTerms(client, childTariff),
          qnt: toNumber(qnt ?? 1),
        });
    }
    if (service.auto_bill) this.processService(service);
    return service;
  }

  stopService(service: ServiceRow): void {
    if (service.status === 'ACTIVE') this.emitEvent(service, 'BLOCK');
  }

  /** Returns false when the service has expired and the client cannot afford another period. */
  activateService(service: ServiceRow): boolean {
    if (service.status !== 'BLOCK') return true;
    if (this.hasExpired(service) && this.renewService(service) !== 'ACTIVATE') return false;
    this.emitEvent(service, 'ACTIVATE');
    return true;
  }

  /** Starts, renews, blocks or removes a due service, depending on the client's balance. */
  processService(service: ServiceRow): void {
    const event = this.resolveDueEvent(service);
    if (event) this.emitEvent(service, event);
  }

  /** Returns false in a status that allows no change. `next` is written even then. */
  changeTariff(service: ServiceRow, tariff: TariffRow, finishActive: boolean): boolean {
    this.db.services.updateRow(service, { next: tariff.service_id });
    if (service.status === 'BLOCK' || service.status === 'NOT PAID') this.applyNextTariff(service);
    else if (service.status !== 'ACTIVE') return false;
    else if (finishActive) this.endCurrentPeriod(service);
    this.processService(service);
    return true;
  }

  removeService(service: ServiceRow): void {
    this.endCurrentPeriod(service);
    this.emitEvent(service, 'REMOVE');
  }

  /** Returns the ids of the processed services, or `undefined` if any service of `userId` is in PROGRESS. */
  processUnpaidServices(userId: number): number[] | undefined {
    const services = this.db.services.findRows('user_id', userId);
    if (services.some(({ status }) => status === 'PROGRESS')) return undefined;
    const unpaidServices = services.filter(
      ({ status, auto_bill }) => auto_bill && (status === 'BLOCK' || status === 'NOT PAID'),
    );
    for (const service of unpaidServices) this.processService(service);
    return unpaidServices.map((service) => service.user_service_id);
  }

  private endCurrentPeriod(service: ServiceRow): void {
    if (this.hasExpired(service)) return;
    this.ledger.refundRemainder(service);
    this.db.services.updateRow(service, { expire: this.db.getCurrentTime() });
  }

  private resolveDueEvent(service: ServiceRow): string | undefined {
    if (service.status === 'PROGRESS' || service.status === 'REMOVED' || !service.withdraw_id)
      return undefined;
    if (service.expire === null) {
      if (this.ledger.chargeCurrentPeriod(service)) return 'CREATE';
      return 'NOT_ENOUGH_MONEY';
    }
    if (!this.hasExpired(service) || !['ACTIVE', 'BLOCK'].includes(service.status)) return undefined;
    const parent = this.db.services.getRow(service.parent);
    return this.db.tariffs.requireRow(service.service_id).config?.no_auto_renew ||
      (parent && this.hasExpired(parent))
      ? blockIfActive(service)
      : this.renewService(service);
  }

  private renewService(service: ServiceRow): string | undefined {
    if (this.db.withdrawals.getRow(service.withdraw_id)?.withdraw_date) {
      if (service.next === -1) return 'REMOVE';
      if (!service.next) this.ledger.createNextWithdrawal(service);
      // With an unknown `next` tariff the service stays unchanged: expired and unpaid.
      else if (!this.applyNextTariff(service)) return undefined;
    }
    if (!this.ledger.chargeCurrentPeriod(service)) return blockIfActive(service);
    return service.status === 'ACTIVE' ? 'PROLONGATE' : 'ACTIVATE';
  }

  private applyNextTariff(service: ServiceRow): boolean {
    const tariff = this.db.tariffs.getRow(service.next);
    if (!tariff) return false;
    const terms = this.ledger.getPeriodTerms(this.db.clients.requireRow(service.user_id), tariff);
    this.ledger.createRenewalWithdrawal(service, tariff, terms);
    this.db.services.updateRow(service, { next: tariff.next });
    this.events.emitEvent(service, 'CHANGED_TARIFF');
    return true;
  }

  /** A child without a withdrawal gets its parent's event. A billed child follows its own expiry, except for REMOVE. */
  private emitEvent(service: ServiceRow, eventName: string): void {
    for (const child of this.db.services.findRows('parent', service.user_service_id)) {
      if (child.withdraw_id && eventName !== 'REMOVE') this.processService(child);
      else if (child.status !== 'REMOVED') this.emitEvent(child, eventName);
    }
    // An order that stays unpaid bills its children again, but queues no second event.
    if (eventName !== 'NOT_ENOUGH_MONEY' || service.status !== 'NOT PAID')
      this.events.emitEvent(service, eventName);
  }

  private addService(
    userId: number,
    tariff: TariffRow,
    terms: OrderOptions,
    parent: number | null,
  ): ServiceRow {
    return this.db.services.insertRow({
      user_id: userId,
      service_id: tariff.service_id,
      auto_bill: terms.autoBill ?? 1,
      withdraw_id: null,
      created: this.db.getCurrentTime(),
      expire: null,
      status_before: 'INIT',
      status: 'INIT',
      next: tariff.next,
      parent,
      settings: terms.settings ?? null,
    });
  }

  private hasExpired({ expire }: ServiceRow): boolean {
    return expire !== null && expire <= this.db.getCurrentTime();
  }
}

function blockIfActive({ status }: ServiceRow): string | undefined {
  return status === 'ACTIVE' ? 'BLOCK' : undefined;
}
