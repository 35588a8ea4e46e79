import { Injectable } from '@nestjs/common';
import { sumAmounts } from '../../../common/money.js';
import type { Effects } from '../../../plan/index.js';
import type { Payer } from '../../api/client.repository.js';
import { createClientSubject } from '../subjects.js';
import { createRemovalEffect, listRemovedAccess } from './access-changes.js';
import { BillingSnapshotService } from './billing-snapshot.service.js';
import { LedgerEntryService } from './ledger-entry.service.js';
import { BillingRun } from './model/billing-run.js';
import { subtractFunds } from './model/funds.js';
import { applySettlement } from './model/settlement.js';
import { rejectSecondRefund } from './refund-rules.js';
import { selectOwnedService, type ServiceWithWithdrawals } from './service-withdrawals.service.js';
import { listChargeMovements, listSettlementMovements } from './value-movements.js';

export interface Activation {
  started: ServiceWithWithdrawals[];
  removed: ServiceWithWithdrawals[];
  /** Due, and left as they are for lack of funds. */
  unfunded: ServiceWithWithdrawals[];
  /** The decrease of the client's funds. Null when it cannot be predicted. */
  charge: number | null;
  effects: Pick<Effects, 'valueMoved' | 'accessRemoved' | 'irreversible' | 'unpredictable'>;
}

export function createEmptyActivation(): Activation {
  return {
    started: [],
    removed: [],
    unfunded: [],
    charge: 0,
    effects: { valueMoved: [], accessRemoved: [], irreversible: [], unpredictable: [] },
  };
}

/** Predicts SHM's `activate_services`, which touches a client's BLOCK and NOT PAID services, oldest first. */
@Injectable()
export class ActivationForecastService {
  constructor(
    private readonly snapshots: BillingSnapshotService,
    private readonly entries: LedgerEntryService,
  ) {}

  /** `payer` holds the funds that the task will find. */
  async predictActivation(payer: Payer): Promise<Activation> {
    const { user_id } = payer;
    const snapshot = await this.snapshots.loadSnapshot(user_id);
    const run = new BillingRun({ ...snapshot, funds: payer });
    run.addPayment(0);

    const activation = createEmptyActivation();
    const { valueMoved, accessRemoved, irreversible, unpredictable } = activation.effects;
    const unfunded = new Set<ServiceWithWithdrawals>();
    let funds = payer;
    for (const entry of run.entries) {
      const { service, children } = selectOwnedService(snapshot.services, user_id, entry.userServiceId);
      if (entry.type === 'removal') {
        if (service.current && entry.settlement.maximum > 0) {
          rejectSecondRefund(service, await this.entries.findRefund(user_id, service.current.withdraw_id));
          valueMoved.push(...listSettlementMovements(entry.settlement, funds));
        }
        activation.removed.push(service);
        accessRemoved.push(...listRemovedAccess({ service, children }));
        irreversible.push(createRemovalEffect(service));
        funds = applySettlement(entry.settlement, funds);
      } else if (entry.isStarted) {
        const description = `SHM starts service ${service.user_service_id} and charges its period.`;
        activation.started.push(service);
        unfunded.delete(service);
        valueMoved.push(...listChargeMovements({ price: entry.price, charged: entry }, funds, description));
        funds = subtractFunds(funds, entry);
      } else unfunded.add(service);
    }
    if (!run.isPredictable) {
      const description = 'SHM shortens a period to a balance that buys no time, with an unknown result.';
      unpredictable.push({ subject: createClientSubject(payer), description });
    }
    const charge = sumAmounts([payer.balance, payer.bonus, -funds.balance, -funds.bonus]);
    return { ...activation, unfunded: [...unfunded], charge: run.isPredictable ? charge : null };
  }
}
