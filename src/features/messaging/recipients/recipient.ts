import { IneligibleMembersError } from '../../../jobs/index.js';
import type { Client } from '../../../shm/api/client.repository.js';
import type { Service } from '../../../shm/api/service.repository.js';
import type { ErrorCode } from '../../../toolkit/tool-error.js';
import type { Contact } from './contacts.js';

export interface RecipientIds {
  shm_user_id: number;
  /** The service that placeholders refer to. By default, the client's only one. */
  user_service_id?: number;
}

/** A job counts those that it leaves out by `reason`. `predicate` completes a sentence about the client. */
export function createRefusal(
  userId: number,
  reason: string,
  predicate: string,
  code: ErrorCode = 'precondition_failed',
): IneligibleMembersError {
  return new IneligibleMembersError(new Map([[userId, reason]]), code, `shm_user_id=${userId} ${predicate}`);
}

export class Recipient {
  /** Set once a placeholder has referred to a service. */
  service: Service | undefined;

  constructor(
    readonly client: Client,
    /** Only those whose channel is configured. */
    readonly contacts: Contact[],
    private readonly userServiceId: number | undefined,
    private readonly listServices: () => Promise<Service[]>,
  ) {}

  createRefusal(reason: string, predicate: string): IneligibleMembersError {
    return createRefusal(this.client.user_id, reason, predicate);
  }

  async requireService(): Promise<Service> {
    return (this.service ??= this.selectService(await this.listServices()));
  }

  /** Without the removed ones. A composite's accounts belong to its children. */
  async listServiceWithChildren(): Promise<Service[]> {
    const { user_service_id: id } = await this.requireService();
    return (await this.listServices()).filter(
      ({ user_service_id, parent, status }) =>
        status !== 'REMOVED' && (user_service_id === id || parent === id),
    );
  }

  private selectService(services: Service[]): Service {
    const current = services.filter(({ status, parent }) => status !== 'REMOVED' && !parent);
    if (this.userServiceId !== undefined) {
      const named = services.find(({ user_service_id }) => user_service_id === this.userServiceId);
      if (!named)
        throw this.createRefusal('no_service', `has no service with user_service_id=${this.userServiceId}`);
      // Its old expiry would tell a customer who has a service that it has ended.
      if (named.status === 'REMOVED' && current.length > 0)
        throw this.createRefusal(
          'service_replaced',
          `has another service, and user_service_id=${this.userServiceId} is removed`,
        );
      return named;
    }
    const [only] = current;
    if (only && current.length === 1) return only;
    if (!only)
      throw this.createRefusal('no_service', 'has no current service for the placeholders to refer to');
    const ids = current.map(({ user_service_id }) => user_service_id).join(', ');
    throw this.createRefusal(
      'several_services',
      `has several services; set user_service_id to one of ${ids}`,
    );
  }
}
