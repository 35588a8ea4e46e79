import { Injectable } from '@nestjs/common';
import { Settings } from '../../../settings/settings.js';
import { toInstallationKey } from '../../../store/columns.js';
import { Store } from '../../../store/store.js';

/** The clients who get no promotional message. An entry never expires. */
@Injectable()
export class OptOutRepository {
  private readonly installation: string;

  constructor(
    private readonly store: Store,
    settings: Settings,
  ) {
    this.installation = toInstallationKey('shm', settings.getInstallationId('shm'));
  }

  async selectOptedOut(userIds: readonly number[]): Promise<Set<number>> {
    const rows = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_message_opt_outs')
      .select('shm_user_id')
      .where('installation', '=', this.installation)
      .where('shm_user_id', 'in', userIds)
      .execute();
    return new Set(rows.map(({ shm_user_id }) => shm_user_id));
  }

  async isOptedOut(userId: number): Promise<boolean> {
    return (await this.selectOptedOut([userId])).size > 0;
  }

  async addClient(userId: number): Promise<void> {
    await (
      await this.store.getDatabase()
    )
      .insertInto('hq_message_opt_outs')
      .values({ installation: this.installation, shm_user_id: userId, created_at: Date.now() })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async removeClient(userId: number): Promise<void> {
    await (
      await this.store.getDatabase()
    )
      .deleteFrom('hq_message_opt_outs')
      .where('installation', '=', this.installation)
      .where('shm_user_id', '=', userId)
      .execute();
  }
}
