import { Injectable } from '@nestjs/common';
import { chunk } from 'es-toolkit';
import type { UserCountCheck } from '../../../remna/domain/user-edits/user-edit-draft.js';
import { OwnershipVerifier } from '../../identity/link/ownership-verifier.js';
import { ManualDisableTracker } from '../manual-disables/manual-disable-tracker.js';
import { Rechecker } from '../scan/rechecker.js';
import { type ExclusionReason, type PlannedRepair, planRepair, type RepairOptions } from './repair-rules.js';

export interface RepairSelection {
  repairs: PlannedRepair[];
  /** Service ids. */
  leftOut: Partial<Record<ExclusionReason, number[]>>;
}

const SERVICES_PER_BATCH = 200;

/** Rechecks each service, and partitions them into repairs and exclusions. */
@Injectable()
export class RepairSelector {
  constructor(
    private readonly rechecker: Rechecker,
    private readonly ownership: OwnershipVerifier,
    private readonly manualDisables: ManualDisableTracker,
  ) {}

  async selectRepairs(
    serviceIds: number[],
    options: RepairOptions,
    assertUserCount: UserCountCheck,
  ): Promise<RepairSelection> {
    const selection: RepairSelection = { repairs: [], leftOut: {} };
    const disabledIds =
      options.bucket === 'statusMismatch' ? await this.manualDisables.listDisabledIds() : new Set<number>();
    for (const batch of chunk(serviceIds, SERVICES_PER_BATCH)) {
      assertUserCount(selection.repairs.length);
      const decisions = (await this.rechecker.recheckServices(batch, options.rules)).map(
        (rechecked) => [rechecked.user_service_id, planRepair(rechecked, options)] as const,
      );
      const repairs = decisions.flatMap(([, decision]) => (typeof decision === 'string' ? [] : decision));
      const exclusions = await this.findExclusions(repairs, disabledIds, options);
      for (const [id, candidate] of decisions) {
        const decision =
          typeof candidate === 'string' ? candidate : (exclusions.get(candidate.user.id) ?? candidate);
        if (typeof decision === 'string') (selection.leftOut[decision] ??= []).push(id);
        else selection.repairs.push(decision);
      }
    }
    return selection;
  }

  /** By panel user id. */
  private async findExclusions(
    repairs: readonly PlannedRepair[],
    disabledIds: ReadonlySet<number>,
    { configuredMapper }: RepairOptions,
  ): Promise<Map<number, ExclusionReason>> {
    const matches = repairs.map(({ user, service }) => ({ account: user, service }));
    const exclusions = new Map<number, ExclusionReason>(
      await this.ownership.checkNames(matches, configuredMapper),
    );
    for (const { user } of repairs)
      if (disabledIds.has(user.id)) exclusions.set(user.id, 'disabled_by_operator');
    const remaining = matches.filter(({ account }) => !exclusions.has(account.id));
    return new Map([
      ...exclusions,
      ...(await this.ownership.checkStoredLinks(remaining, configuredMapper, 'all_clients')),
    ]);
  }
}
