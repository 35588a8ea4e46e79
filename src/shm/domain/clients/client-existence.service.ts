import { Injectable } from '@nestjs/common';
import type { ReadContext } from '../../../toolkit/index.js';
import { type Client, ClientRepository } from '../../api/client.repository.js';

export interface ClientExistence {
  /** Null when the read failed. */
  exists: boolean | null;
  client: Client | undefined;
}

/** For an unknown client, SHM returns an empty list or HTTP 500, which would pass for no findings or for an outage. */
@Injectable()
export class ClientExistenceService {
  constructor(private readonly clients: ClientRepository) {}

  /** Adds the warning `user_not_found` if `userId` does not exist. */
  async checkExistence(context: ReadContext, userId: number): Promise<ClientExistence> {
    const { ok, value: client } = await context.readSource('the client', this.clients.findById(userId));
    if (client === null) context.addWarning('user_not_found', `There is no such client: ${userId}.`);
    return { exists: ok ? client !== null : null, client: client ?? undefined };
  }

  /** For a `userId` that only filters a list. Skips the request for a customer-scoped caller. */
  async checkClientFilter(context: ReadContext, userId: number | undefined): Promise<void> {
    if (userId !== undefined && !context.customer) await this.checkExistence(context, userId);
  }
}
