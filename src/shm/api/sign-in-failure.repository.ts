import { computeHash } from '../../common/hash.js';
import { MAX_CLOCK_SKEW_MS } from '../../store/columns.js';
import type { Store } from '../../store/store.js';

/** Counts failed sign-ins in the store, because each `hq-mcp call` is a new process. */
export class SignInFailureRepository {
  private readonly id: string;

  constructor(
    private readonly store: Store,
    baseUrl: string,
    private readonly retentionMs: number,
  ) {
    this.id = computeHash(baseUrl);
  }

  async getFailureCount(): Promise<number> {
    const row = await (
      await this.store.getDatabase()
    )
      .selectFrom('hq_sign_in_failures')
      .select('failure_count')
      .where('id', '=', this.id)
      .where('expires_at', '>', Date.now())
      // A later expiry was written before the clock was set back.
      .where('expires_at', '<=', Date.now() + this.retentionMs + MAX_CLOCK_SKEW_MS)
      .executeTakeFirst();
    return row?.failure_count ?? 0;
  }

  async saveFailureCount(failureCount: number): Promise<void> {
    const row = { id: this.id, failure_count: failureCount, expires_at: Date.now() + this.retentionMs };
    await (
      await this.store.getDatabase()
    )
      .insertInto('hq_sign_in_failures')
      .values(row)
      .onConflict((conflict) => conflict.column('id').doUpdateSet(row))
      .execute();
  }
}
