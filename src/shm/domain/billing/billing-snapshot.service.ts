import { Injectable } from '@nestjs/common';
import { uniq } from 'es-toolkit';
import { getCurrentTime } from '../../../common/time.js';
import { ClientRepository, type Payer } from '../../api/client.repository.js';
import { ConfigRepository } from '../../api/config.repository.js';
import { ShmClient } from '../../api/shm.client.js';
import { TariffRepository } from '../../api/tariff.repository.js';
import { type BillingClock, type BillingSnapshot, parseLocalTime } from './model/snapshot.js';
import { ServiceWithdrawalsService, type ServiceWithWithdrawals } from './service-withdrawals.service.js';

export interface ClientSnapshot extends BillingSnapshot {
  funds: Payer;
  services: ServiceWithWithdrawals[];
}

/** Reads the input of the billing model. */
@Injectable()
export class BillingSnapshotService {
  constructor(
    private readonly shm: ShmClient,
    private readonly config: ConfigRepository,
    private readonly clients: ClientRepository,
    private readonly services: ServiceWithdrawalsService,
    private readonly tariffs: TariffRepository,
  ) {}

  /** Includes removed services. */
  async loadSnapshot(userId: number): Promise<ClientSnapshot> {
    const [funds, services, billingType] = await Promise.all([
      this.clients.requirePayer(userId),
      this.services.listByClientId(userId),
      this.config.getBillingType(),
    ]);
    const nextIds = uniq(services.map(({ next, status }) => (status === 'REMOVED' ? 0 : (next ?? 0)))).filter(
      (id) => id > 0,
    );
    const successors = await Promise.all(nextIds.map((id) => this.tariffs.findBillingTariff(id)));
    const tariffs = new Map(
      successors.filter((tariff) => tariff !== null).map((tariff) => [tariff.service_id, tariff]),
    );
    return { billingType, nowMs: await this.readLocalTime(), funds, services, tariffs };
  }

  async readClock(): Promise<BillingClock> {
    return { billingType: await this.config.getBillingType(), nowMs: await this.readLocalTime() };
  }

  private async readLocalTime(): Promise<number> {
    return parseLocalTime(getCurrentTime(await this.shm.resolveZone()).toString());
  }
}
