import { Injectable } from '@nestjs/common';
import { PurgeSchedule } from '../../../store/purge-schedule.js';
import { Store } from '../../../store/store.js';
import { generateToken, hashToken } from '../token.js';

/** What a person signed in with. It holds no permission: those are looked up for each request. */
export type SessionCredential = { tokenHash: string } | { name: string; group: string | undefined };

@Injectable()
export class SessionRepository {
  private readonly purgeSchedule = new PurgeSchedule();

  constructor(private readonly store: Store) {}

  /** Returns the session's secret, of which only the hash is stored. */
  async createSession(credential: SessionCredential, lifetimeMs: number): Promise<string> {
    const database = await this.store.getDatabase();
    await this.purgeSchedule.runIfDue(() =>
      database.deleteFrom('hq_sessions').where('expires_at', '<', Date.now()).execute(),
    );
    const secret = generateToken();
    await database
      .insertInto('hq_sessions')
      .values({
        id: hashToken(secret),
        expires_at: Date.now() + lifetimeMs,
        document: JSON.stringify(credential),
      })
      .execute();
    return secret;
  }

  async findCredential(secret: string): Promise<SessionCredential | undefined> {
    const database = await this.store.getDatabase();
    const row = await database
      .selectFrom('hq_sessions')
      .select('document')
      .where('id', '=', hashToken(secret))
      .where('expires_at', '>', Date.now())
      .executeTakeFirst();
    return row && (JSON.parse(row.document) as SessionCredential);
  }

  async deleteSession(secret: string): Promise<void> {
    const database = await this.store.getDatabase();
    await database.deleteFrom('hq_sessions').where('id', '=', hashToken(secret)).execute();
  }
}
