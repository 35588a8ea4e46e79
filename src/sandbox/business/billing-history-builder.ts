import { moveLoginsToAccounts } from '../shm/db/accounts.js';
import { buildClientRow } from '../shm/db/defaults.js';
import type { ClientRow, PaymentRow, ServiceRow, TariffRow, WithdrawalRow } from '../shm/db/rows.js';
import type { JsonObject } from '../shm/json.js';
import { compareValues } from '../shm/list/conditions.js';
import type { ShmState } from '../shm/shm-state.js';
import { convertPeriodToMs, toShmTime } from '../shm/time.js';
import { MINUTE_MS } from '../units.js';
import type { Person } from './people.js';
import type { Random } from './random.js';

const PAY_SYSTEMS = ['yookassa', 'yookassa', 'yookassa', 'yoomoney', 'cryptopay', 'manual'] as const;
const ROUND_TOP_UP = 100;

/** Builds clients, services, payments and withdrawals. Prices are whole roubles, so every sum is exact. */
export class BillingHistoryBuilder {
  private readonly payments: Omit<PaymentRow, 'id'>[] = [];
  private readonly withdrawals: Omit<WithdrawalRow, 'withdraw_id'>[] = [];

  constructor(
    private readonly shm: ShmState,
    private readonly random: Random,
  ) {}

  addClient(person: Person, joinedMs: number): ClientRow {
    const client = this.shm.clients.insertRow(buildClientRow(person.login, toShmTime(joinedMs)));
    client.full_name = person.fullName;
    client.phone = person.phone ?? null;
    client.settings = buildClientSettings(person);
    if (this.shm.isV3) moveLoginsToAccounts(this.shm, client);
    return client;
  }

  addPayment(client: ClientRow, money: number, atMs: number): void {
    const paySystem = this.random.pickItem(PAY_SYSTEMS);
    client.balance += money;
    this.payments.push({
      user_id: client.user_id,
      money,
      date: toShmTime(atMs),
      pay_system_id: paySystem,
      uniq_key: paySystem === 'manual' ? null : `${paySystem}-${this.payments.length + 1}`,
      comment: null,
    });
  }

  /** Adds an ACTIVE service with `periods` consecutive paid periods, the last starting at `renewedMs`. */
  addPaidService(client: ClientRow, tariff: TariffRow, renewedMs: number, periods: number): ServiceRow {
    const lengthMs = convertPeriodToMs(tariff.period);
    const firstMs = renewedMs - (periods - 1) * lengthMs;
    const service = this.addService(client, tariff, firstMs);
    for (let startMs = firstMs; startMs <= renewedMs; startMs += lengthMs) {
      this.ensureBalance(client, tariff.cost, startMs - MINUTE_MS);
      const withdrawal = this.addWithdrawal(service, tariff, toShmTime(startMs));
      withdrawal.withdraw_date = withdrawal.create_date;
      withdrawal.end_date = service.expire = toShmTime(startMs + lengthMs - 1000);
      client.balance -= tariff.cost;
    }
    service.status = 'ACTIVE';
    return service;
  }

  addUnpaidService(client: ClientRow, tariff: TariffRow, orderedMs: number): ServiceRow {
    const service = this.addService(client, tariff, orderedMs);
    this.addWithdrawal(service, tariff, service.created);
    service.status = 'NOT PAID';
    return service;
  }

  addChild(parent: ServiceRow, tariff: TariffRow): ServiceRow {
    const child = { ...parent, service_id: tariff.service_id, parent: parent.user_service_id, expire: null };
    return this.shm.services.insertRow(child);
  }

  /** Adds an unpaid renewal withdrawal and sets `service` to BLOCK. */
  blockUnpaidRenewal(service: ServiceRow): void {
    this.addWithdrawal(
      service,
      this.shm.tariffs.requireRow(service.service_id),
      service.expire ?? service.created,
    );
    service.status_before = 'ACTIVE';
    service.status = 'BLOCK';
  }

  /** Inserts the buffered rows in date order, so that ids increase with time as in a real ledger. */
  commitRows(): void {
    const { payments, withdrawals, services } = this.shm;
    for (const payment of this.payments.sort((a, b) => compareValues(a.date, b.date)))
      payments.insertRow(payment);
    for (const withdrawal of this.withdrawals.sort((a, b) => compareValues(a.create_date, b.create_date))) {
      services.requireRow(withdrawal.user_service_id).withdraw_id =
        withdrawals.insertRow(withdrawal).withdraw_id;
    }
  }

  private ensureBalance(client: ClientRow, cost: number, atMs: number): void {
    const shortfall = cost - client.balance;
    if (shortfall <= 0) return;
    this.addPayment(
      client,
      this.random.generateBoolean(0.3) ? Math.ceil(shortfall / ROUND_TOP_UP) * ROUND_TOP_UP : shortfall,
      atMs,
    );
  }

  private addService(client: ClientRow, tariff: TariffRow, createdMs: number): ServiceRow {
    return this.shm.services.insertRow({
      user_id: client.user_id,
      service_id: tariff.service_id,
      auto_bill: 1,
      withdraw_id: null,
      created: toShmTime(createdMs),
      expire: null,
      status_before: 'INIT',
      status: 'INIT',
      next: tariff.next,
      parent: null,
      settings: null,
    });
  }

  private addWithdrawal(
    service: ServiceRow,
    tariff: TariffRow,
    billedAt: string,
  ): Omit<WithdrawalRow, 'withdraw_id'> {
    const withdrawal = {
      user_id: service.user_id,
      user_service_id: service.user_service_id,
      service_id: tariff.service_id,
      create_date: billedAt,
      withdraw_date: null,
      end_date: null,
      cost: tariff.cost,
      total: tariff.cost,
      months: tariff.period,
      discount: 0,
      bonus: 0,
      qnt: 1,
    };
    this.withdrawals.push(withdrawal);
    return withdrawal;
  }
}

function buildClientSettings({ email, telegramId, telegramName }: Person): JsonObject {
  const settings: JsonObject = email ? { email } : {};
  const name = telegramName ?? null;
  if (telegramId)
    settings.telegram = { user_id: telegramId, chat_id: telegramId, login: name, username: name };
  return settings;
}
