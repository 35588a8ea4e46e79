import { Decimal } from 'decimal.js';
import { sumAmounts } from '../../../common/money.js';
import type { Subject, ValueMovement } from '../../../plan/index.js';
import type { Payer } from '../../api/client.repository.js';
import type { TariffTerms } from '../../api/tariff.repository.js';
import { createClientSubject, createServiceSubject } from '../subjects.js';
import type { Bill } from './bill.js';
import { type Amounts, subtractFunds } from './model/funds.js';
import { computeHoursCost, getPeriodDays, type Price } from './model/pricing.js';
import { applySettlement, type Settlement } from './model/settlement.js';
import type { PaidService } from './service-withdrawals.service.js';

/** `description` says when the charge happens, by default at once. */
export function listChargeMovements(
  { price, charged }: { price: Price; charged: Amounts },
  payer: Payer,
  description = 'SHM charges the client for a period.',
): ValueMovement[] {
  const { cash, bonus } = charged;
  const remaining = subtractFunds(payer, charged);
  const common = { subject: createClientSubject(payer), description, direction: 'from_customer' } as const;
  const cashMovement: ValueMovement = {
    ...common,
    asset: 'balance',
    amount: cash,
    maxAmount: Math.max(sumAmounts([price.maximum, -bonus]), cash),
    resultingBalance: cash > 0 ? remaining.balance : undefined,
  };
  if (bonus === 0) return [cashMovement];
  return [cashMovement, { ...common, asset: 'bonus', amount: bonus, resultingBalance: remaining.bonus }];
}

/** The charges of children that start although the service does not. */
export function listChildCharges({ charged }: Bill, payer: Payer): ValueMovement[] {
  const price = { expected: charged.total, maximum: charged.total };
  return charged.total > 0
    ? listChargeMovements({ price, charged }, payer, 'SHM charges a child service that is due.')
    : [];
}

/** The caps count a period that does not start too, since the client's next payment is spent on it. */
export function listBillMovements(bill: Bill, payer: Payer, description?: string): ValueMovement[] {
  const { isStarted, price, charged } = bill;
  if (isStarted) return listChargeMovements(bill, payer, description);
  const pendingCharge: ValueMovement = {
    subject: createClientSubject(payer),
    description: `Nothing is charged now; ${sumAmounts([price.expected, -charged.total])} is due for the next period.`,
    asset: 'balance',
    direction: 'from_customer',
    amount: 0,
    maxAmount: Math.max(sumAmounts([price.maximum, -charged.total]), 0),
  };
  return [pendingCharge, ...listChildCharges(bill, payer)];
}

export function listSettlementMovements(settlement: Settlement, payer: Payer): ValueMovement[] {
  const { expected, maximum, bonus } = settlement;
  const cash = sumAmounts([expected, -bonus]);
  const settled = applySettlement(settlement, payer);
  const refund = {
    subject: createClientSubject(payer),
    description: 'SHM refunds the unused time.',
    direction: 'to_customer',
  } as const;
  const cashMovement: ValueMovement = {
    ...refund,
    ...(cash < 0 && { description: 'SHM charges the used time undiscounted.', direction: 'from_customer' }),
    asset: 'balance',
    amount: Math.abs(cash),
    maxAmount: sumAmounts([maximum, -bonus]),
    resultingBalance: settled.balance,
  };
  if (bonus === 0) return [cashMovement];
  return [cashMovement, { ...refund, asset: 'bonus', amount: bonus, resultingBalance: settled.bonus }];
}

/** The unpriced time of a tariff that costs nothing. `days` is omitted when it renews without end. */
export function listFreeTimeMovements(
  subject: Subject,
  tariff: TariffTerms & { next?: number | null },
): ValueMovement[] {
  if (tariff.cost > 0) return [];
  const isRenewed = !tariff.config.no_auto_renew && (!tariff.next || tariff.next === tariff.service_id);
  return [
    {
      subject,
      description: `The tariff costs nothing${isRenewed ? ', and renews without end' : ''}.`,
      asset: 'time',
      direction: 'to_customer',
      amount: null,
      days: isRenewed ? undefined : getPeriodDays(tariff),
    },
  ];
}

export function createGrantMovement(service: PaidService, days: number): ValueMovement {
  const { cost, qnt } = service.current;
  return {
    subject: createServiceSubject(service),
    description: 'Free days are queued after the paid time.',
    asset: 'time',
    direction: 'to_customer',
    amount: computeHoursCost(new Decimal(cost).times(qnt), service, days * 24),
    days,
  };
}
