import { randomBytes } from 'node:crypto';
import { MINUTE_MS } from '../units.js';
import type { ShmDatabase } from './db/database.js';
import type { ClientRow } from './db/rows.js';

const MAX_FAILURES = 5;
const LOCK_OUT_MS = 3 * MINUTE_MS;

/** Passwords, sessions and the sign-in lock-out. Every caller counts as one public address. */
export class Sessions {
  private readonly passwords = new Map<number, string>();
  private readonly owners = new Map<string, number>();
  private failureCount = 0;
  private lastFailureMs = 0;

  constructor(private readonly db: ShmDatabase) {}

  setPassword(userId: number, password: string): void {
    this.passwords.set(userId, password);
  }

  verifyPassword(login: string, password: string): ClientRow | undefined {
    const [client] = this.db.clients.findRows('login', login);
    return client && !client.block && this.passwords.get(client.user_id) === password ? client : undefined;
  }

  openSession(client: ClientRow): string {
    const id = `EXAMPLE${randomBytes(12).toString('hex')}`;
    this.owners.set(id, client.user_id);
    return id;
  }

  findSessionOwner(sessionId: string): ClientRow | undefined {
    const client = this.db.clients.getRow(this.owners.get(sessionId));
    return client?.block ? undefined : client;
  }

  expireAll(): void {
    this.owners.clear();
  }

  recordFailure(): void {
    this.failureCount = this.countRecentFailures() + 1;
    this.lastFailureMs = this.db.clock.now();
  }

  isLockedOut(): boolean {
    return this.countRecentFailures() >= MAX_FAILURES;
  }

  private countRecentFailures(): number {
    return this.db.clock.now() - this.lastFailureMs < LOCK_OUT_MS ? this.failureCount : 0;
  }
}
