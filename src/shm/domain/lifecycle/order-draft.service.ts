import { Injectable } from '@nestjs/common';
import { sumAmounts } from '../../../common/money.js';
import { NO_EFFECTS } from '../../../plan/index.js';
import { EventRepository } from '../../api/event.repository.js';
import { TariffRepository } from '../../api/tariff.repository.js';
import { predictOrder } from '../billing/bill.js';
import { BillingSnapshotService } from '../billing/billing-snapshot.service.js';
import { createPeriod } from '../billing/model/pricing.js';
import { TariffBundleService } from '../billing/tariff-bundle.service.js';
import { listBillMovements, listFreeTimeMovements } from '../billing/value-movements.js';
import { createClientSubject } from '../subjects.js';
import { describeCharge, describeEvent, describeShortfall } from './side-effects.js';
import { getQueueDelayMs, type ServiceDraft } from './step-draft.js';

@Injectable()
export class OrderDraftService {
  constructor(
    private readonly snapshots: BillingSnapshotService,
    private readonly tariffs: TariffRepository,
    private readonly events: EventRepository,
    private readonly bundles: TariffBundleService,
  ) {}

  async draftOrder(user_id: number, service_id: number): Promise<ServiceDraft> {
    const [snapshot, tariff] = await Promise.all([
      this.snapshots.loadSnapshot(user_id),
      this.tariffs.requireBillingTariff(service_id),
    ]);
    const [bundle, events] = await Promise.all([
      this.bundles.loadBundle(tariff),
      this.events.listBoundEventNames(tariff.category),
    ]);
    const { funds: payer, services: owned } = snapshot;
    const bill = predictOrder(snapshot, bundle);
    const { isStarted, price, charged } = bill;
    const childrenPrice = sumAmounts([price.expected, -createPeriod(tariff, payer).total]);
    const goal = { service_id, status: isStarted ? 'ACTIVE' : 'NOT PAID' } as const;
    const lastId = Math.max(0, ...owned.map(({ user_service_id }) => user_service_id));
    const duplicates = owned.filter((each) => each.service_id === service_id && each.status !== 'REMOVED');
    const client = createClientSubject(payer);

    return {
      target: { system: 'shm', id: user_id },
      subjects: [client, { system: 'shm', type: 'tariff', id: service_id, name: tariff.name }],
      effects: {
        ...NO_EFFECTS,
        valueMoved: [
          ...listBillMovements(bill, payer),
          ...(bill.price.maximum === 0 ? listFreeTimeMovements(client, tariff) : []),
        ],
      },
      locks: [`shm:client:${user_id}`],
      before: { user_id, last_user_service_id: lastId || null, balance: payer.balance, bonus: payer.bonus },
      after: { user_id, ...goal, tariff: tariff.name, expected_charge: charged.total },
      preconditions: { last_user_service_id: lastId, outcome: goal },
      sideEffects: [
        !isStarted &&
          `The client is ${describeShortfall(bill)}, so the order will stay NOT PAID. A later payment starts it and is spent on it.`,
        duplicates.length > 0 &&
          `The client has this tariff already (service ${duplicates.map(({ user_service_id }) => user_service_id).join(', ')}); this is one more.`,
        describeCharge(bill),
        childrenPrice > 0 && `The price includes ${childrenPrice} for child services.`,
        isStarted &&
          charged.total < price.expected &&
          'The funds do not cover every child service, so one stays NOT PAID.',
        Boolean(tariff.deleted) && 'The tariff is deleted; SHM still accepts the order.',
        payer.block && 'The client is blocked; SHM still bills the service.',
        isStarted && describeEvent('CREATE', events),
      ].filter((effect) => effect !== false),
      undo: {
        possible: false,
        note: 'An order cannot be withdrawn. Stop the service and delete it, which refunds the unused time.',
      },
      deduplicationKeys: [`shm:order:${user_id}:${service_id}`],
      queuedForMs: getQueueDelayMs(events),
      change: { op: 'order', user_id, service_id, lastId, goal },
    };
  }
}
