import { Injectable } from '@nestjs/common';
import { uniqBy } from 'es-toolkit';
import { getCurrentTime } from '../../../common/time.js';
import { ShmClient } from '../../../shm/api/shm.client.js';
import { type WithdrawalInterval, WithdrawalRepository } from '../../../shm/api/withdrawal.repository.js';
import {
  findTrial,
  getFirstPaidTime,
  groupByClient,
  type WithdrawalHistory,
} from '../../../shm/domain/billing/withdrawal-history.js';
import { type Finding, MAX_EVIDENCE_IDS } from '../suspects/suspects.js';
import type { SharedDevice } from './shared-device.detector.js';

export const TRIAL_LOOKBACK_DAYS = 180;

@Injectable()
export class RepeatedTrialDetector {
  constructor(
    private readonly shm: ShmClient,
    private readonly withdrawals: WithdrawalRepository,
  ) {}

  async findRepeatedTrials(devices: readonly SharedDevice[]): Promise<Finding[]> {
    return [...(await this.findByDevice(devices)), ...(await this.findByClient())];
  }

  /** Finds clients who ordered the same trial again without having paid. */
  private async findByClient(): Promise<Finding[]> {
    const now = getCurrentTime(await this.shm.resolveZone());
    const free = groupByClient(
      await this.withdrawals.listFreeSince(now.subtract({ days: TRIAL_LOOKBACK_DAYS })),
    );
    const candidates = free
      .filter((history) => uniqBy(history, (each) => each.user_service_id).length > 1)
      .flat();
    const histories = groupByClient(
      await this.withdrawals.listIntervalsByClientIds(candidates.map(({ user_id }) => user_id)),
    );
    return histories.flatMap((history): Finding[] => {
      const [first, ...repeats] = listTrials(history);
      if (!first || repeats.length === 0) return [];
      const user_service_ids = [first, ...repeats]
        .slice(0, MAX_EVIDENCE_IDS)
        .map((each) => each.user_service_id);
      const evidence = { kind: 'repeated_trial', trials: repeats.length + 1, user_service_ids } as const;
      return [{ subject: { shm_user_id: first.user_id }, evidence }];
    });
  }

  /** Finds devices shared by several clients who each began with a trial. */
  private async findByDevice(devices: readonly SharedDevice[]): Promise<Finding[]> {
    const userIds = devices.flatMap(({ holders }) => holders.flatMap(({ shm_user_id }) => shm_user_id ?? []));
    const histories = groupByClient(await this.withdrawals.listIntervalsByClientIds(userIds));
    const trialClientIds = new Set<number | null>(
      histories.flatMap((history) => findTrial(history)?.user_id ?? []),
    );
    return devices.flatMap(({ hwid, holders }) => {
      const trialHolders = holders.filter(({ shm_user_id }) => trialClientIds.has(shm_user_id));
      const clients = trialHolders.slice(0, MAX_EVIDENCE_IDS).map(({ shm_user_id }) => shm_user_id);
      const evidence = { kind: 'repeated_trial', trials: trialHolders.length, hwid, clients } as const;
      return trialHolders.length > 1 ? trialHolders.map((subject) => ({ subject, evidence })) : [];
    });
  }
}

/** One per service: the renewal of a free tariff is not a new trial. */
function listTrials(history: WithdrawalHistory): WithdrawalInterval[] {
  const [trial, paidAt = Infinity] = [findTrial(history), getFirstPaidTime(history)];
  return uniqBy(
    history.filter(
      ({ free, service_id, start }) => free && service_id === trial?.service_id && start < paidAt,
    ),
    ({ user_service_id }) => user_service_id,
  );
}
