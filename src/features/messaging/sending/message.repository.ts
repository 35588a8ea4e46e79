import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { DAY_MS } from '../../../common/time.js';
import { Settings } from '../../../settings/settings.js';
import { toInstallationKey } from '../../../store/columns.js';
import { PurgeSchedule } from '../../../store/purge-schedule.js';
import { Store } from '../../../store/store.js';
import type { Tables } from '../../../store/tables.js';

export type MessageRecord = Omit<Tables['hq_messages'], 'id' | 'installation'>;
export type MessageKind = MessageRecord['kind'];

export const MESSAGE_RETENTION_MS = 365 * DAY_MS;

/** What was sent to whom, without the text or the address. */
@Injectable()
export class MessageRepository {
  private readonly installation: string;
  private readonly purgeSchedule = new PurgeSchedule();

  constructor(
    private readonly store: Store,
    settings: Settings,
  ) {
    this.installation = toInstallationKey('shm', settings.getInstallationId('shm'));
  }

  /** Newest first. */
  async listByClientIds(userIds: readonly number[], sinceMs: number): Promise<MessageRecord[]> {
    return (await this.store.getDatabase())
      .selectFrom('hq_messages')
      .select(['shm_user_id', 'plan_id', 'sent_at', 'channel', 'kind', 'outcome'])
      .where('installation', '=', this.installation)
      .where('shm_user_id', 'in', userIds)
      .where('sent_at', '>=', sinceMs)
      .orderBy('sent_at', 'desc')
      .execute();
  }

  /** Records the message as `unknown` before it leaves, which is what a crash must leave behind. Returns the row's id. */
  async openRecord(record: Omit<MessageRecord, 'sent_at' | 'outcome'>): Promise<string> {
    const database = await this.store.getDatabase();
    const [id, nowMs] = [randomUUID(), Date.now()];
    await this.purgeSchedule.runIfDue(() =>
      database
        .deleteFrom('hq_messages')
        .where('sent_at', '<', nowMs - MESSAGE_RETENTION_MS)
        .execute(),
    );
    await database
      .insertInto('hq_messages')
      .values({ ...record, id, installation: this.installation, sent_at: nowMs, outcome: 'unknown' })
      .execute();
    return id;
  }

  async closeRecord(id: string, outcome: MessageRecord['outcome']): Promise<void> {
    await (
      await this.store.getDatabase()
    )
      .updateTable('hq_messages')
      .set({ outcome })
      .where('id', '=', id)
      .execute();
  }

  async deleteRecord(id: string): Promise<void> {
    await (await this.store.getDatabase()).deleteFrom('hq_messages').where('id', '=', id).execute();
  }
}
