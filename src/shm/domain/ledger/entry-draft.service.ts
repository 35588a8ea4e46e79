import { Injectable } from '@nestjs/common';
import { sumAmounts } from '../../../common/money.js';
import { type Attempt, type Draft, NO_EFFECTS, type ValueMovement } from '../../../plan/index.js';
import { ToolError } from '../../../toolkit/index.js';
import { ClientRepository, type Payer } from '../../api/client.repository.js';
import {
  type Activation,
  ActivationForecastService,
  createEmptyActivation,
} from '../billing/activation-forecast.service.js';
import { type LedgerEntry, LedgerEntryService } from '../billing/ledger-entry.service.js';
import type { ServiceWithWithdrawals } from '../billing/service-withdrawals.service.js';
import { createClientSubject, createServiceSubject } from '../subjects.js';

/** Drafts a payment or a bonus, with the billing that it triggers in SHM. */
@Injectable()
export class EntryDraftService {
  constructor(
    private readonly clients: ClientRepository,
    private readonly entries: LedgerEntryService,
    private readonly forecast: ActivationForecastService,
  ) {}

  async draftEntry(entry: LedgerEntry, allowDuplicate: boolean): Promise<Draft<LedgerEntry>> {
    const { user_id, purse: balanceType, amount } = entry;
    const [client, recent] = await Promise.all([
      this.clients.requirePayer(user_id),
      this.entries.listRecent(user_id, balanceType),
    ]);
    const duplicate = recent.find((row) => row.marker !== null && row.amount === amount);
    if (duplicate && !allowDuplicate) {
      throw new ToolError(
        'precondition_failed',
        `amount=${amount} was already entered for user_id=${user_id} on ${duplicate.date}; pass allow_duplicate to enter it again`,
      );
    }

    const adjusted = { ...client, [balanceType]: sumAmounts([client[balanceType], amount]) };
    const activation = isEventTrigger(entry)
      ? await this.forecast.predictActivation(adjusted)
      : createEmptyActivation();
    const { started, removed, effects } = activation;
    const before = { user_id, balance: client.balance, bonus: client.bonus, block: client.block };
    return {
      target: { system: 'shm', id: user_id },
      subjects: [createClientSubject(client), ...[...started, ...removed].map(createServiceSubject)],
      effects: {
        ...NO_EFFECTS,
        ...effects,
        valueMoved: [createEntryMovement(entry, adjusted), ...effects.valueMoved],
      },
      locks: [`shm:client:${user_id}`],
      before,
      after: {
        user_id,
        [balanceType]: adjusted[balanceType],
        ...(activation.charge !== 0 && { expected_charge: activation.charge }),
      },
      preconditions: {
        ...before,
        lastRow: recent[0]?.id,
        waitingServices: [...started, ...removed, ...activation.unfunded].map(
          ({ user_service_id }) => user_service_id,
        ),
        removedServices: removed.length > 0 ? formatIds(removed) : undefined,
      },
      sideEffects: describeSideEffects(entry, adjusted, activation),
      undo: {
        possible: true,
        note: "Undoing enters the opposite amount. What SHM has spent meanwhile, a partner's bonus and notifications stay.",
      },
      deduplicationKeys: [`shm:${balanceType}:${user_id}:${amount}`],
      change: entry,
    };
  }

  draftReversal({ planId, change }: Attempt<LedgerEntry>): Promise<Draft<LedgerEntry>> {
    return this.draftEntry({ ...change, amount: -change.amount, note: `Undo of plan ${planId}` }, true);
  }
}

/** Every payment, a negative one too, runs `activate_services`. A negative bonus runs nothing. */
function isEventTrigger({ purse: balanceType, amount }: LedgerEntry): boolean {
  return balanceType === 'balance' || amount > 0;
}

function createEntryMovement({ purse: balanceType, amount }: LedgerEntry, adjusted: Payer): ValueMovement {
  return {
    subject: createClientSubject(adjusted),
    description: `The client's ${balanceType} is ${amount > 0 ? 'credited' : 'debited'}.`,
    asset: balanceType,
    direction: amount > 0 ? 'to_customer' : 'from_customer',
    amount: Math.abs(amount),
    resultingBalance: adjusted[balanceType],
  };
}

function formatIds(services: ServiceWithWithdrawals[]): string {
  return services.map(({ user_service_id }) => user_service_id).join(', ');
}

function describeSideEffects(entry: LedgerEntry, adjusted: Payer, activation: Activation): string[] {
  const { purse: balanceType, amount } = entry;
  const { started, removed, unfunded } = activation;
  const isPayment = balanceType === 'balance' && amount > 0;
  return [
    removed.length > 0 &&
      `SHM immediately removes service ${formatIds(removed)} permanently, as it has expired and is set to end; cancel_scheduled_change keeps it.`,
    started.length > 0 &&
      `SHM immediately charges for and starts service ${formatIds(started)}, even if it was stopped manually; set_auto_bill 0 prevents that.`,
    amount > 0 &&
      unfunded.length > 0 &&
      `The funds are still too low to start service ${formatIds(unfunded)}.`,
    adjusted[balanceType] < 0 && `The ${balanceType} goes below zero.`,
    isPayment && adjusted.partner_id !== null && `Partner ${adjusted.partner_id} gets a share as bonus.`,
    isPayment && 'A tax receipt is issued where that is enabled. No money reaches or leaves a card.',
    isEventTrigger(entry) && 'The client is notified where SHM has an event for it.',
  ].filter((effect) => effect !== false);
}
