import { hash } from 'node:crypto';
import { round } from 'es-toolkit';
import { buildClientRow, buildTariffRow } from '../../../src/sandbox/shm/db/defaults.js';
import { convertPeriodToMs, toShmTime } from '../../../src/sandbox/shm/time.js';
import { DAY_MS, HOUR_MS } from '../../../src/sandbox/units.js';
import { generateUniqueName } from '../scenario/unique.js';
import type { BillingTables } from './billing-tables.js';

export type ServiceState = 'running' | 'expiring' | 'overdue' | 'stopped' | 'lapsed' | 'blocked' | 'ordered';

const STATUSES = { stopped: 'BLOCK', lapsed: 'BLOCK', blocked: 'BLOCK', ordered: 'NOT PAID' };

/** One client with random funds, tariffs and services. The same `seed` gives the same rows. */
export class Situation {
  readonly login = generateUniqueName();
  userId = 0;
  private drawCount = 0;

  constructor(
    readonly seed: string,
    readonly tables: BillingTables,
  ) {}

  pickValue<Value>(values: readonly Value[]): Value {
    return values[
      hash('sha256', `${this.seed}:${this.drawCount++}`, 'buffer').readUInt32BE() % values.length
    ];
  }

  /** True once in `count` draws. */
  drawChance(count: number): boolean {
    return this.pickValue(Array.from({ length: count }, (_, index) => index === 0));
  }

  async insertClient(): Promise<void> {
    this.userId = await this.tables.insertRow('clients', {
      ...buildClientRow(this.login),
      balance: this.pickValue([0, 0, -20, 50, 100, 169.7, 199.9, 250, 300, 400, 433.33, 1000]),
      bonus: this.pickValue([0, 0, 0, 30.2, 30.2, 100, 500]),
      credit: this.pickValue([0, 0, 0, 0, 50.1]),
      discount: this.pickValue([0, 0, 0, 15, 33]),
      can_overdraft: Number(this.drawChance(15)),
    });
  }

  async insertTariff(isRoot = true): Promise<any> {
    const childCount = isRoot ? this.pickValue([0, 0, 0, 1, 1, 2]) : 0;
    const childTariffs: any[] = [];
    while (childTariffs.length < childCount) childTariffs.push(await this.insertTariff(false));
    const row = {
      ...buildTariffRow(
        this.login,
        this.pickValue(isRoot ? [0, 150, 199.9, 199.9, 300, 300, 400] : [49.5, 100]),
      ),
      category: 'differential',
      period: this.pickValue([1, 1, 1, 1, 3, 0.07, 1.15]),
      no_discount: Number(this.drawChance(6)),
      is_composite: Number(childCount > 0 && !this.drawChance(3)),
      pay_always: Number(!isRoot && !this.drawChance(5)),
      children: childTariffs.map(({ service_id }) => ({ service_id, qnt: this.pickValue([1, 1, 2]) })),
      config: {
        ...(this.drawChance(3) && { limit_bonus_percent: this.pickValue([0, 10, 50]) }),
        ...(this.drawChance(6) && { allow_partial_period: 1 }),
        ...(this.drawChance(12) && { no_auto_renew: 1 }),
        ...(this.drawChance(10) && { no_money_back: 1 }),
        ...(this.drawChance(10) && { allow_return_full_wd: 1 }),
      },
    };
    return { ...row, childTariffs, service_id: await this.tables.insertRow('tariffs', row) };
  }

  /** Inserts a service in one of `states`, with its children, and returns its `user_service_id`. */
  async insertService(states: readonly ServiceState[]): Promise<number> {
    const state = this.pickValue(states);
    const tariff = await this.insertTariff();
    const isRunning = state === 'running' || state === 'stopped';
    const offsetMs =
      state === 'expiring'
        ? this.pickValue([2, 5, 9, 14, 20]) * HOUR_MS
        : (isRunning ? this.pickValue([2, 4, 6]) : -this.pickValue([1, 3])) * DAY_MS;
    const expireMs = Date.now() + offsetMs;
    const id = await this.insertServiceRows(tariff, state, expireMs, null, 1);
    for (const [index, child] of tariff.childTariffs.entries()) {
      // A billed child can be left unpaid, or be paid for beyond its parent's expiry.
      const childState = child.pay_always
        ? this.pickValue([state, state, state, 'ordered', 'running'] as const)
        : state;
      const childExpireMs = childState === state ? expireMs : Date.now() + 3 * DAY_MS;
      await this.insertServiceRows(child, childState, childExpireMs, id, tariff.children[index].qnt);
    }
    return id;
  }

  private async insertServiceRows(
    tariff: any,
    state: ServiceState,
    expireMs: number,
    parent: number | null,
    qnt: number,
  ) {
    const isBilled = parent === null || tariff.pay_always;
    const isPaid = isBilled && state !== 'ordered';
    const scheduled = isPaid ? this.pickValue([0, 0, 0, 0, 0, 0, 0, -1, 'tariff', 'tariff']) : 0;
    const keys = { user_id: this.userId, service_id: tariff.service_id };
    const user_service_id = await this.tables.insertRow('services', {
      ...keys,
      parent,
      // SHM's own job would otherwise bill an overdue service before the test does.
      auto_bill: Number(state !== 'overdue' && !this.drawChance(12)),
      withdraw_id: null,
      created: toShmTime(Date.now()),
      expire: isPaid ? toShmTime(expireMs) : null,
      status_before: 'INIT',
      status: STATUSES[state] ?? 'ACTIVE',
      next: scheduled === 'tariff' ? (await this.insertTariff(false)).service_id : scheduled,
      settings: null,
    });
    if (!isBilled) return user_service_id;

    const cost = this.drawChance(6) ? 120 : tariff.cost;
    const discount = this.pickValue([0, 0, 0, 20]);
    const price = round((cost * qnt * (100 - discount)) / 100, 2);
    const startedAt = toShmTime(expireMs - convertPeriodToMs(tariff.period) + 1000);
    const unpaid = {
      cost,
      discount,
      qnt,
      total: price,
      bonus: 0,
      months: tariff.period,
      withdraw_date: null,
      end_date: null,
    };
    const insertPeriod = (columns: object = {}) =>
      this.tables.insertRow('withdrawals', {
        ...keys,
        user_service_id,
        create_date: startedAt,
        ...unpaid,
        ...columns,
      });
    const freeDays = { total: 0, months: 0.05 };

    const bonus = round(price * this.pickValue([0, 0, 0, 0.4, 1]), 2);
    const payment = this.drawChance(10)
      ? { total: 0, months: 0.1, withdraw_date: toShmTime(expireMs - 10 * DAY_MS + 1000) }
      : { total: round(price - bonus, 2), bonus, withdraw_date: startedAt };
    let withdraw_id = await insertPeriod(isPaid ? { ...payment, end_date: toShmTime(expireMs) } : {});
    if (state === 'blocked') withdraw_id = await insertPeriod();
    else if (isPaid && this.drawChance(5))
      await insertPeriod(this.pickValue([freeDays, freeDays, {}, { withdraw_date: startedAt }]));
    await this.tables.updateRow('services', user_service_id, { withdraw_id });
    return user_service_id;
  }

  async readState() {
    const [[client], services, withdrawals] = await Promise.all(
      (['clients', 'services', 'withdrawals'] as const).map((table) =>
        this.tables.listClientRows(table, this.userId),
      ),
    );
    return { funds: round(client.balance + client.bonus, 2), client, services, withdrawals };
  }
}

export type ClientState = Awaited<ReturnType<Situation['readState']>>;
