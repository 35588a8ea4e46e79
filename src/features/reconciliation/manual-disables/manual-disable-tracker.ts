import { Injectable } from '@nestjs/common';
import type { PanelUserState } from '../../../remna/api/panel-user.schema.js';
import { PanelUserRepository } from '../../../remna/api/panel-user.repository.js';
import { LockTimeoutError, StoreError } from '../../../store/store-errors.js';
import { ManualDisableRepository } from './manual-disable.repository.js';

/** The accounts that an operator disabled through this server, and that have not been enabled since. */
@Injectable()
export class ManualDisableTracker {
  constructor(
    private readonly repository: ManualDisableRepository,
    private readonly panelUsers: PanelUserRepository,
  ) {}

  async listDisabledIds(): Promise<Set<number>> {
    return new Set((await this.repository.listDisables()).map(({ accountId }) => accountId));
  }

  /** Releases those of `accounts` that were enabled elsewhere. Without the store, they stay disabled on record. */
  async releaseEnabledAccounts(
    accounts: readonly Pick<PanelUserState, 'id' | 'username' | 'status'>[],
  ): Promise<void> {
    try {
      const disables = (await this.repository.listDisables()).filter(
        ({ pendingUntil }) => pendingUntil === undefined || Date.parse(pendingUntil) < Date.now(),
      );
      const disabledIds = new Set(disables.map(({ accountId }) => accountId));
      // `accounts` may have been read before a disable, so they are read again after it.
      const current = await this.panelUsers.findByUsernames(
        accounts
          .filter(({ id, status }) => disabledIds.has(id) && status !== 'DISABLED')
          .map(({ username }) => username),
      );
      const enabledIds = new Set(current.filter(({ status }) => status !== 'DISABLED').map(({ id }) => id));
      if (enabledIds.size > 0)
        await this.repository.releaseDisables(disables.filter(({ accountId }) => enabledIds.has(accountId)));
    } catch (error) {
      if (!(error instanceof StoreError || error instanceof LockTimeoutError)) throw error;
    }
  }
}
