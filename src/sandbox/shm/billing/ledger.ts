import { minBy, pick } from 'es-toolkit';
import { HOUR_MS, MINUTE_MS } from '../../units.js';
import type { ShmDatabase } from '../db/database.js';
import type { BonusRow, ClientRow, PaymentRow, ServiceRow, TariffRow, WithdrawalRow } from '../db/rows.js';
import { parseShmTime, convertPeriodToMs, toPeriod, toShmTime } from '../time.js';
import { addMoney, computeProportion, roundLikePerl } from '../money.js';
import { computeCalendarEndMs, computeCalendarPrice } from './calendar-months.js';
import { canAffordPeriod, getAvailableBonus } from './funds-check.js';

export type PaymentDetails = Pick<PaymentRow, 'money' | 'pay_system_id' | 'comment' | 'uniq_key'>;
export type PeriodTerms = Pick<WithdrawalRow, 'cost' | 'months' | 'discount' | 'qnt'>;

/** Records payments, charges and refunds. It never changes a service's status. */
export class Ledger {
  constructor(private readonly db: ShmDatabase) {}

  recordPayment(client: ClientRow, details: PaymentDetails): PaymentRow {
    this.adjustBalances(client, details.money, 0);
    return this.db.payments.insertRow({
      ...details,
      user_id: client.user_id,
      date: this.db.getCurrentTime(),
    });
  }

  recordBonus(client: ClientRow, bonus: number, comment: BonusRow['comment']): BonusRow {
    this.adjustBalances(client, 0, bonus);
    return this.db.bonuses.insertRow({
      user_id: client.user_id,
      bonus,
      comment,
      date: this.db.getCurrentTime(),
    });
  }

  getPeriodTerms(client: ClientRow, { cost, period, no_discount }: TariffRow): PeriodTerms {
    return { cost, months: period, discount: no_discount ? 0 : client.discount, qnt: 1 };
  }

  /** Inserts an unpaid withdrawal, queued after the service's current one. */
  queuePeriod(
    owner: Pick<WithdrawalRow, 'user_id' | 'user_service_id' | 'service_id'>,
    terms: PeriodTerms,
    total: number,
  ): WithdrawalRow {
    return this.db.withdrawals.insertRow({
      ...terms,
      ...pick(owner, ['user_id', 'user_service_id', 'service_id']),
      create_date: this.db.getCurrentTime(),
      withdraw_date: null,
      end_date: null,
      bonus: 0,
      total,
    });
  }

  /** Sets an unpaid withdrawal of the service's tariff as its current one. */
  createWithdrawal(service: ServiceRow, terms: PeriodTerms): void {
    this.setWithdrawal(service, terms, this.computeTotal(service.service_id, terms));
  }

  /** Bills the next period on `tariff`, shortened to the client's funds if `tariff` allows that. */
  createRenewalWithdrawal(service: ServiceRow, tariff: TariffRow, terms: PeriodTerms): void {
    let total = this.computeTotal(tariff.service_id, terms);
    let { months } = terms;
    // The service still has its old tariff and withdrawal here, and the funds check reads those.
    if (tariff.config?.allow_partial_period && terms.cost > 0 && !canAffordPeriod(this.db, service, total)) {
      const { balance } = this.db.clients.requireRow(service.user_id);
      const funds = addMoney(balance, getAvailableBonus(this.db, service, balance));
      const affordableMs = (convertPeriodToMs(months) * funds) / terms.cost;
      if (affordableMs >= MINUTE_MS) [total, months] = [funds, toPeriod(affordableMs + HOUR_MS - MINUTE_MS)];
    }
    this.db.services.updateRow(service, { service_id: tariff.service_id });
    this.setWithdrawal(service, { ...terms, months }, total);
  }

  private computeTotal(tariffId: number, { cost, months, discount, qnt }: PeriodTerms): number {
    const price = this.computeListPrice(tariffId, cost, convertPeriodToMs(months));
    return roundLikePerl((price - (price * discount) / 100) * qnt);
  }

  /** An existing unpaid withdrawal is updated. */
  private setWithdrawal(service: ServiceRow, terms: PeriodTerms, total: number): void {
    const { service_id } = service;
    const current = this.db.withdrawals.getRow(service.withdraw_id);
    if (current && !current.withdraw_date)
      this.db.withdrawals.updateRow(current, { ...terms, service_id, total });
    else
      this.db.services.updateRow(service, {
        withdraw_id: this.queuePeriod(service, terms, total).withdraw_id,
      });
  }

  /** Uses the next queued withdrawal, or else copies the last one's cost, ignoring the catalogue price. */
  createNextWithdrawal(service: ServiceRow): void {
    const { withdraw_id, cost, discount, qnt } = this.db.withdrawals.requireRow(service.withdraw_id);
    const queued = this.db.withdrawals
      .findRows('user_id', service.user_id)
      .filter((row) => row.user_service_id === service.user_service_id && row.withdraw_id > withdraw_id);
    const first = minBy(queued, (row) => row.withdraw_id);
    if (first) return void this.db.services.updateRow(service, { withdraw_id: first.withdraw_id });
    const tariff = this.db.tariffs.requireRow(service.service_id);
    const terms = this.getPeriodTerms(this.db.clients.requireRow(service.user_id), tariff);
    const appliedDiscount = tariff.no_discount ? 0 : discount || terms.discount;
    this.createRenewalWithdrawal(service, tariff, { ...terms, cost, qnt, discount: appliedDiscount });
  }

  /** Pays bonus first. Returns false, leaving the period billed, when the client cannot afford it. */
  chargeCurrentPeriod(service: ServiceRow): boolean {
    const withdrawal = this.db.withdrawals.requireRow(service.withdraw_id);
    if (!withdrawal.withdraw_date && !this.settleWithdrawal(service, withdrawal)) return false;

    const startMs =
      service.status === 'ACTIVE' && service.expire ? parseShmTime(service.expire) : this.db.clock.now();
    const expire = toShmTime(
      this.hasCalendarMonths()
        ? computeCalendarEndMs(startMs, withdrawal.months)
        : startMs + convertPeriodToMs(withdrawal.months) - 1000,
    );
    this.db.withdrawals.updateRow(withdrawal, { end_date: expire });
    this.db.services.updateRow(service, { expire });
    return true;
  }

  private hasCalendarMonths(): boolean {
    return this.db.config.get('billing')?.type === 'Honest';
  }

  private settleWithdrawal(service: ServiceRow, withdrawal: WithdrawalRow): boolean {
    if (!canAffordPeriod(this.db, service, withdrawal.total)) return false;
    const client = this.db.clients.requireRow(service.user_id);
    const bonus = Math.min(getAvailableBonus(this.db, service, withdrawal.total), withdrawal.total);
    const cash = addMoney(withdrawal.total, -bonus);
    this.adjustBalances(client, -cash, 0);
    if (bonus > 0) this.recordBonus(client, -bonus, { withdraw_id: withdrawal.withdraw_id });
    this.db.withdrawals.updateRow(withdrawal, {
      bonus,
      total: cash,
      withdraw_date: this.db.getCurrentTime(),
    });
    return true;
  }

  /** The used minutes are priced without the discount, so late in a discounted period this takes money. */
  refundRemainder(service: ServiceRow): void {
    const withdrawal = this.db.withdrawals.getRow(service.withdraw_id);
    const { config, period } = this.db.tariffs.requireRow(service.service_id);
    if (!withdrawal?.withdraw_date || !withdrawal.end_date || withdrawal.end_date <= this.db.getCurrentTime())
      return;
    if (config?.no_money_back) return;

    const startMs = parseShmTime(withdrawal.withdraw_date);
    const usedMs = Math.floor((this.db.clock.now() - startMs) / MINUTE_MS) * MINUTE_MS;
    const usedPrice = this.hasCalendarMonths()
      ? computeCalendarPrice(withdrawal.cost, period, startMs, this.db.clock.now())
      : this.computeListPrice(withdrawal.service_id, withdrawal.cost, usedMs);
    const used = config?.allow_return_full_wd ? 0 : usedPrice;
    const bonus = used > withdrawal.total ? Math.min(used, withdrawal.bonus) : 0;
    const total = withdrawal.total > 0 ? addMoney(used, -bonus) : 0;
    const client = this.db.clients.requireRow(service.user_id);
    this.adjustBalances(client, addMoney(withdrawal.total, -total), 0);
    if (bonus < withdrawal.bonus)
      this.recordBonus(client, addMoney(withdrawal.bonus, -bonus), { withdraw_id: withdrawal.withdraw_id });
    // After a full refund the withdrawal still appears paid.
    if (!config?.allow_return_full_wd)
      this.db.withdrawals.updateRow(withdrawal, {
        total,
        bonus,
        months: toPeriod(usedMs),
        end_date: this.db.getCurrentTime(),
      });
  }

  private computeListPrice(tariffId: number, cost: number, lengthMs: number): number {
    const tariffPeriodMs = convertPeriodToMs(this.db.tariffs.requireRow(tariffId).period);
    return tariffPeriodMs === 0 ? cost : computeProportion(cost, lengthMs, tariffPeriodMs);
  }

  private adjustBalances(client: ClientRow, cash: number, bonus: number): void {
    this.db.clients.updateRow(client, {
      balance: addMoney(client.balance, cash),
      bonus: addMoney(client.bonus, bonus),
    });
  }
}
