import type { INestApplicationContext } from '@nestjs/common';
import { type UnclosedAttempt, UnclosedAttempts } from '../../plan/apply/unclosed-attempts.js';
import { StoreError } from '../../store/store-errors.js';
import type { Check } from './check.js';
import { checkStore } from './store-checks.js';

/** The store, and the attempts that it holds. */
export async function checkState(app: INestApplicationContext): Promise<Check[]> {
  try {
    const storeChecks = await checkStore(app);
    const attempts = await app.get(UnclosedAttempts).listAttempts();
    const none: Check = { name: 'Unclosed attempts', status: 'ok', summary: 'none.' };
    return [...storeChecks, ...(attempts.length > 0 ? attempts.map(toAttemptCheck) : [none])];
  } catch (error) {
    if (!(error instanceof StoreError)) throw error;
    return [
      { name: 'Store', status: 'problem', summary: `${error.message}.`, remedy: error.remedy },
      { name: 'Unclosed attempts', status: 'unchecked', summary: 'unknown without the store.' },
    ];
  }
}

function toAttemptCheck({ plan_id, tool, at, possiblyInFlight, backend }: UnclosedAttempt): Check {
  return {
    name: 'Unclosed attempts',
    status: possiblyInFlight ? 'warning' : 'problem',
    summary: `${tool}, begun at ${at}, has no known outcome. Its effect in the system now: ${backend.effect}.`,
    remedy: `${possiblyInFlight ? 'Its process may still be at work; if it stays, run' : 'Run'} \`hq-mcp settle ${plan_id}\`.`,
    facts: { plan_id, tool, at },
  };
}
