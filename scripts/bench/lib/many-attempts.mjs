import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';

const WINDOW_MS = 23 * 3_600_000;

/** Adds `attemptCount` copies of the store's one attempt, spread over the last 23 hours, each with its own keys. */
export function cloneAttempts(stateDirectory, attemptCount) {
  using database = new DatabaseSync(join(stateDirectory, 'state.sqlite'));
  database.exec(`
    BEGIN IMMEDIATE;
    CREATE TEMP TABLE model AS SELECT * FROM hq_attempts;
    WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${attemptCount})
    INSERT INTO hq_attempts
      SELECT hex(randomblob(18)), hex(randomblob(18)), installation, author, hex(randomblob(32)), undoes, outcome,
        amount, users, monthly_cost, counted_until - n * ${WINDOW_MS} / ${attemptCount},
        updated_at - n * ${WINDOW_MS} / ${attemptCount}, document
      FROM model, numbers;
    INSERT INTO hq_attempt_keys
      SELECT plan_id, 'deduplication', 'shm:balance:' || rowid || ':1', NULL, installation, counted_until
      FROM hq_attempts;
    DELETE FROM hq_usage_totals;
    INSERT INTO hq_usage_totals
      SELECT counted_until / 60000, installation, author, sum(amount), sum(users), sum(monthly_cost)
      FROM hq_attempts GROUP BY 1, 2, 3;
    COMMIT`);
}
