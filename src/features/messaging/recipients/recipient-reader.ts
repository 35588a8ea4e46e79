import { Injectable } from '@nestjs/common';
import { once } from 'es-toolkit';
import { CustomerChannels } from '../../../channels/customer-channels.js';
import { AccountRepository } from '../../../shm/api/account.repository.js';
import { ClientRepository } from '../../../shm/api/client.repository.js';
import { ServiceRepository } from '../../../shm/api/service.repository.js';
import { listContacts } from './contacts.js';
import { Recipient, type RecipientIds } from './recipient.js';

@Injectable()
export class RecipientReader {
  constructor(
    private readonly channels: CustomerChannels,
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
    private readonly services: ServiceRepository,
  ) {}

  /** By client id, without the clients that do not exist. The services of all are read when one needs them. */
  async readRecipients(recipientIds: readonly RecipientIds[]): Promise<Map<number, Recipient>> {
    const serviceIds = new Map(recipientIds.map((ids) => [ids.shm_user_id, ids.user_service_id]));
    const userIds = [...serviceIds.keys()];
    const [clients, accounts] = await Promise.all([
      this.clients.listByIds(userIds),
      this.accounts.listByClientIds(userIds),
    ]);
    const listServices = once(() => this.services.listByClientIds(userIds));
    return new Map(
      clients.map((client) => {
        const isOwn = ({ user_id }: { user_id: number }): boolean => user_id === client.user_id;
        const contacts = listContacts(client, accounts?.filter(isOwn) ?? null).filter(
          ({ channel }) => this.channels[channel],
        );
        const listOwnServices = async (): ReturnType<typeof listServices> =>
          (await listServices()).filter(isOwn);
        return [
          client.user_id,
          new Recipient(client, contacts, serviceIds.get(client.user_id), listOwnServices),
        ];
      }),
    );
  }
}
