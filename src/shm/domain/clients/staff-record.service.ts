import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { ClientRepository } from '../../api/client.repository.js';
import type { Service } from '../../api/service.repository.js';
import { WithdrawalRepository } from '../../api/withdrawal.repository.js';
import { OperatorTextScrubber } from '../operator-text.scrubber.js';

export const QUEUED_FREE_PERIOD = z.lazy(() =>
  z.object({ user_service_id: z.number(), withdraw_id: z.number(), months: z.number(), days: z.number() }),
);

/** What staff have noted on a client, and the free time that they have queued. */
@Injectable()
export class StaffRecordService {
  constructor(
    private readonly clients: ClientRepository,
    private readonly withdrawals: WithdrawalRepository,
    private readonly scrubber: OperatorTextScrubber,
  ) {}

  async findComment(userId: number): Promise<string | undefined> {
    return this.scrubber.excerptComment((await this.clients.findProfile(userId))?.comment);
  }

  /** Free withdrawals behind each service's current one. `expire` does not include them until they start. */
  async listQueuedFreePeriods(services: Service[]): Promise<z.infer<typeof QUEUED_FREE_PERIOD>[]> {
    const billedServices = services.filter(({ status, withdraws }) => status !== 'REMOVED' && withdraws);
    const withdrawals = await this.withdrawals.listByServices(billedServices);
    return billedServices.flatMap(({ user_service_id, withdraws: current }) =>
      withdrawals
        .filter(
          (row) =>
            row.user_service_id === user_service_id && row.withdraw_id > (current?.withdraw_id ?? Infinity),
        )
        .filter(({ total, bonus }) => total === 0 && bonus === 0)
        .map(({ withdraw_id, months }) => ({
          user_service_id,
          withdraw_id,
          // SHM writes a period as months.DDHH.
          months: Math.trunc(months),
          days: Math.trunc(Math.round((months % 1) * 10_000) / 100),
        })),
    );
  }
}
