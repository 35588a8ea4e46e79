import { sumAmounts } from '../../../common/money.js';
import { ToolError } from '../../../toolkit/index.js';
import type { BillingTariff } from '../../api/tariff.repository.js';
import { predictImmediateChange } from '../billing/bill.js';
import type { ServiceBillingContext } from '../billing/billing-context.service.js';
import { createPeriod, getPrice, sumPrices } from '../billing/model/pricing.js';
import { applySettlement, computeSettlement, NO_SETTLEMENT } from '../billing/model/settlement.js';
import {
  listForfeitures,
  listImmediateChangeCutoffs,
  listRepricedTime,
} from '../billing/tariff-change-effects.js';
import {
  listBillMovements,
  listFreeTimeMovements,
  listSettlementMovements,
} from '../billing/value-movements.js';
import { hasExpired } from '../expiry.js';
import { createServiceSubject } from '../subjects.js';
import { requireChangeable } from './service-preconditions.js';
import {
  describeCharge,
  describeDiscardedQueue,
  describeEvent,
  describeSettlement,
  describeShortfall,
  type SideEffect,
} from './side-effects.js';
import type { PlannedStep } from './step-draft.js';

/** `context.events` must be those of the new tariff's category, which SHM uses. */
export function planImmediateChange(context: ServiceBillingContext, tariff: BillingTariff): PlannedStep {
  const { service, children, payer, events } = context;
  requireChangeable(service, tariff);
  const isActive = service.status === 'ACTIVE';
  if (isActive && (service.config.no_auto_renew || !service.current?.withdraw_date)) {
    const reason = service.config.no_auto_renew ? 'has a tariff with no_auto_renew' : 'has an unpaid period';
    throw new ToolError(
      'precondition_failed',
      `user_service_id=${service.user_service_id} ${reason}, so SHM would end its period without changing its tariff`,
      {
        remedy: 'Stop it, change the tariff, then activate it.',
      },
    );
  }

  const settlement = isActive ? computeSettlement(service, context.snapshot) : NO_SETTLEMENT;
  const refundedPayer = applySettlement(settlement, payer);
  const isDeferred = service.status === 'BLOCK' && (!hasExpired(service) || tariff.config.no_auto_renew);
  const immediateBill = predictImmediateChange(context, tariff);
  const deferredPrice = sumPrices([immediateBill.price, getPrice(createPeriod(tariff, payer))]);
  const bill = isDeferred ? { ...immediateBill, price: deferredPrice } : immediateBill;
  const { isStarted } = bill;
  const inactiveStatus = isActive ? 'BLOCK' : service.status;

  const describeOutcome = (): SideEffect[] => {
    if (isDeferred)
      return [
        `It stays stopped and nothing is charged now; ${bill.price.expected} is due for its next period. Any paid time that is left can no longer be refunded.`,
      ];
    if (isStarted)
      return [
        describeCharge(bill),
        describeEvent(isActive ? 'PROLONGATE' : service.expire ? 'ACTIVATE' : 'CREATE', events),
      ];
    return [
      `The client is ${settlement.maximum > 0 ? 'about ' : ''}${describeShortfall(bill)} of the new tariff, so the service ${isActive ? 'will be blocked' : `stays ${inactiveStatus}`} for lack of funds.`,
      describeCharge(bill),
      service.auto_bill &&
        !(service.expire && tariff.config.no_auto_renew) &&
        'A later payment starts it and is spent on it.',
      isActive && describeEvent('BLOCK', events),
    ];
  };
  return {
    op: 'change',
    goal: { service_id: tariff.service_id, status: isStarted ? 'ACTIVE' : inactiveStatus },
    effects: {
      accessRemoved: listImmediateChangeCutoffs(context, tariff, isStarted && !bill.partial),
      valueMoved: [
        ...(settlement.maximum > 0 ? listSettlementMovements(settlement, payer) : []),
        ...listBillMovements(bill, refundedPayer),
        ...listRepricedTime(service, tariff),
        ...listFreeTimeMovements(createServiceSubject(service), tariff),
      ],
      irreversible: listForfeitures(service),
    },
    isSettled: settlement.maximum > 0,
    charge: sumAmounts([bill.charged.total, -settlement.expected]),
    renews: isStarted,
    sideEffects: [
      ...describeOutcome(),
      ...(isActive ? describeSettlement(settlement, context) : []),
      describeDiscardedQueue(service),
      Boolean(service.next) &&
        service.next !== tariff.service_id &&
        'What was scheduled for its expiry is dropped.',
      service.current?.cost !== service.cost &&
        `Its own price, ${service.current?.cost}, is replaced by the list price.`,
      (children.length > 0 || Boolean(tariff.children?.length)) &&
        "Its child services stay as they are; the new tariff's are not created.",
    ],
    undo: {
      possible: false,
      note: 'The old period cannot be restored; changing back is a new change, with its own charge.',
    },
  };
}
