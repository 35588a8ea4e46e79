import { Injectable } from '@nestjs/common';
import { once, uniq } from 'es-toolkit';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { Settings } from '../../../settings/settings.js';
import { AccountRepository } from '../../../shm/api/account.repository.js';
import { ClientRepository, matchTelegramIds } from '../../../shm/api/client.repository.js';
import { type Customer, CustomerDirectory } from '../../../toolkit/customer-scope.js';
import { OwnAccountFinder } from '../link/own-account-finder.js';

@Injectable()
export class CrossSystemCustomerDirectory extends CustomerDirectory {
  constructor(
    private readonly settings: Settings,
    private readonly clients: ClientRepository,
    private readonly accounts: AccountRepository,
    private readonly panelUsers: PanelUserRepository,
    private readonly ownAccountFinder: OwnAccountFinder,
  ) {
    super();
  }

  async findCustomer({
    clientId,
    telegramId,
  }: {
    clientId?: number;
    telegramId?: number;
  }): Promise<Customer | undefined> {
    if (!this.settings.hasBackend('shm'))
      return telegramId && !clientId ? this.findPanelOnlyCustomer(telegramId) : undefined;

    const [id, ...otherIds] = telegramId
      ? await this.findClientIdsByTelegramId(telegramId)
      : (await this.clients.listByIds([clientId ?? 0])).map(({ user_id }) => user_id);
    if (id === undefined || otherIds.length > 0 || (clientId ?? id) !== id) return undefined;
    return {
      clientId: id,
      listPanelUserIds: once(async () =>
        (await this.ownAccountFinder.listOwnAccounts(id)).map(({ account }) => account.id),
      ),
    };
  }

  private async findClientIdsByTelegramId(telegramId: number): Promise<number[]> {
    const [clients, accounts] = await Promise.all([
      this.clients.listAllMatchingAny(matchTelegramIds([telegramId])),
      this.accounts.findMatching({ where: { type: 'telegram', login: String(telegramId) } }),
    ]);
    return uniq([...clients, ...(accounts ?? [])].map(({ user_id }) => user_id));
  }

  private async findPanelOnlyCustomer(telegramId: number): Promise<Customer | undefined> {
    const ids = (await this.panelUsers.findByTelegramId(telegramId)).map(({ id }) => id);
    return ids.length > 0 ? { clientId: undefined, listPanelUserIds: () => Promise.resolve(ids) } : undefined;
  }
}
