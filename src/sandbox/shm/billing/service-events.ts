import type { ShmDatabase } from '../db/database.js';
import type { EventRow, ServiceRow, ServiceStatus } from '../db/rows.js';
import { toText } from '../json.js';
import { compileLike } from '../list/conditions.js';
import type { SpoolQueue } from '../db/spool-queue.js';

const STATUS_AFTER = new Map<string, ServiceStatus>([
  ['CREATE', 'ACTIVE'],
  ['ACTIVATE', 'ACTIVE'],
  ['BLOCK', 'BLOCK'],
  ['REMOVE', 'REMOVED'],
  ['NOT_ENOUGH_MONEY', 'NOT PAID'],
]);

/** Status transitions. An event bound to the tariff's category holds the service in PROGRESS until it has run. */
export class ServiceEvents {
  constructor(
    private readonly db: ShmDatabase,
    private readonly queue: SpoolQueue,
  ) {}

  emitEvent(service: ServiceRow, eventName: string): void {
    if (this.enqueueBoundTasks(service, eventName) === 0) this.completeEvent(service, eventName);
    else if (STATUS_AFTER.has(eventName)) this.setStatus(service, 'PROGRESS');
  }

  completeEvent(service: ServiceRow, eventName: string): void {
    const status = STATUS_AFTER.get(eventName);
    if (!status || status === service.status || service.status === 'REMOVED') return;
    this.setStatus(service, status);
    if (status === 'REMOVED') this.removeDependentRows(service);
    this.enqueueBoundTasks(service, 'CHANGED');
  }

  private enqueueBoundTasks(service: ServiceRow, eventName: string): number {
    const { category } = this.db.tariffs.requireRow(service.service_id);
    const isBound = (event: EventRow): boolean =>
      event.name.toUpperCase() === eventName &&
      compileLike('text', toText(event.settings?.category).replaceAll('*', '%'))(category);
    const events = this.db.events.listRows().filter(isBound);
    for (const event of events) {
      this.queue.enqueueTask(
        service.user_id,
        { ...event, name: eventName },
        { user_service_id: service.user_service_id },
      );
    }
    return events.length;
  }

  private setStatus(service: ServiceRow, status: ServiceStatus): void {
    const status_before = service.status === 'PROGRESS' ? service.status_before : service.status;
    this.db.services.updateRow(service, { status, status_before });
  }

  private removeDependentRows(service: ServiceRow): void {
    const withdrawal = this.db.withdrawals.getRow(service.withdraw_id);
    if (withdrawal && !withdrawal.withdraw_date) {
      this.db.withdrawals.removeRow(withdrawal);
      this.db.services.updateRow(service, { withdraw_id: null });
    }
    for (const row of this.db.storage.findRows('user_id', service.user_id)) {
      if (row.user_service_id === service.user_service_id) this.db.storage.removeRow(row);
    }
  }
}
