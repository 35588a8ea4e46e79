import { Injectable } from '@nestjs/common';
import type { Payer } from '../../api/client.repository.js';
import { EventRepository } from '../../api/event.repository.js';
import { BillingSnapshotService, type ClientSnapshot } from './billing-snapshot.service.js';
import { LedgerEntryService } from './ledger-entry.service.js';
import type { ManualRefund } from './refund-rules.js';
import { selectOwnedService, type ServiceWithChildren } from './service-withdrawals.service.js';

/** The state that SHM's billing reads when it acts on a service. */
export interface ServiceBillingContext extends ServiceWithChildren {
  payer: Payer;
  snapshot: ClientSnapshot;
  /** The names of the events bound to the service's category. */
  events: string[];
  /** What billing_refund_service has returned for its current period. */
  refund: ManualRefund | null;
}

@Injectable()
export class BillingContextService {
  constructor(
    private readonly snapshots: BillingSnapshotService,
    private readonly events: EventRepository,
    private readonly entries: LedgerEntryService,
  ) {}

  async loadContext(userId: number, userServiceId: number): Promise<ServiceBillingContext> {
    const snapshot = await this.snapshots.loadSnapshot(userId);
    const { service, children } = selectOwnedService(snapshot.services, userId, userServiceId);
    const [events, refund] = await Promise.all([
      this.events.listBoundEventNames(service.category),
      service.current ? this.entries.findRefund(userId, service.current.withdraw_id) : null,
    ]);
    return { service, children, payer: snapshot.funds, snapshot, events, refund };
  }
}
