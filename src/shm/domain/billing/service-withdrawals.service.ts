import { Injectable } from '@nestjs/common';
import { ToolError } from '../../../toolkit/index.js';
import { type BillingService, ServiceRepository } from '../../api/service.repository.js';
import { WithdrawalRepository } from '../../api/withdrawal.repository.js';
import type { BillingColumn, Withdrawal } from '../../api/withdrawal.schema.js';
import { listDescendants } from './model/snapshot.js';

/** A service with its tariff's terms and its withdrawals. */
export type ServiceWithWithdrawals = BillingService & {
  /** Null for a service that is not billed. */
  current: Withdrawal<BillingColumn> | null;
  /** The withdrawals queued after `current`, in billing order. */
  queued: Withdrawal<BillingColumn>[];
  withdrawals: Withdrawal<BillingColumn>[];
};

export type PaidService = ServiceWithWithdrawals & { current: Withdrawal<BillingColumn> };

export interface ServiceWithChildren {
  service: ServiceWithWithdrawals;
  /** Its descendants that are not removed. */
  children: ServiceWithWithdrawals[];
}

@Injectable()
export class ServiceWithdrawalsService {
  constructor(
    private readonly services: ServiceRepository,
    private readonly withdrawals: WithdrawalRepository,
  ) {}

  /** Removed and child services included. */
  async listByClientId(userId: number): Promise<ServiceWithWithdrawals[]> {
    return this.attachWithdrawals(await this.services.listBillingByClientId(userId));
  }

  async listByIds(ids: number[]): Promise<ServiceWithWithdrawals[]> {
    return this.attachWithdrawals(await this.services.listBillingByIds(ids));
  }

  async requireOwnedService(userId: number, userServiceId: number): Promise<ServiceWithChildren> {
    return selectOwnedService(await this.listByClientId(userId), userId, userServiceId);
  }

  private async attachWithdrawals(services: BillingService[]): Promise<ServiceWithWithdrawals[]> {
    const byService = Map.groupBy(
      await this.withdrawals.listByServices(services),
      (row) => row.user_service_id,
    );
    return services.map((service) => {
      const withdrawals = byService.get(service.user_service_id) ?? [];
      const current = withdrawals.find(({ withdraw_id }) => withdraw_id === service.withdraw_id) ?? null;
      const queued = withdrawals.filter(({ withdraw_id }) => current && withdraw_id > current.withdraw_id);
      return { ...service, current, queued, withdrawals };
    });
  }
}

/** Checks ownership, because SHM's write routes never compare `user_id` with the service's owner. */
export function selectOwnedService(
  clientServices: ServiceWithWithdrawals[],
  userId: number,
  userServiceId: number,
): ServiceWithChildren {
  const service = clientServices.find(({ user_service_id }) => user_service_id === userServiceId);
  if (!service)
    throw new ToolError(
      'target_not_found',
      `user_id=${userId} has no service with user_service_id=${userServiceId}`,
    );
  return { service, children: listDescendants(service, clientServices) };
}
