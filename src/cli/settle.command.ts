import { log, outro } from '@clack/prompts';
import { type UnclosedAttempt, UnclosedAttempts } from '../plan/apply/unclosed-attempts.js';
import { Redactor } from '../redaction/redactor.js';
import type { Caller } from '../toolkit/caller.js';
import { CommandError } from './command-error.js';
import { runAsOperator, selectPlan, promptForKeyword } from './interactive.js';

export function settleAttempt(planId: string | undefined): Promise<void> {
  return runAsOperator(async (app, operator) => {
    const attempts = app.get(UnclosedAttempts);
    const jobAttempts = planId ? await attempts.listAttempts(planId.trim().toLowerCase()) : [];
    if (jobAttempts.length > 0) return settleJobAttempts(attempts, jobAttempts, operator);
    const attempt = await selectPlan(await attempts.listAttempts(), planId, 'unclosed attempt');
    log.message(JSON.stringify(app.get(Redactor).redactValue(attempt), null, 2));
    const keyword = await promptForKeyword(
      'Did it take effect? `backend` is the current state of the system.',
      ['applied', 'not applied'],
    );
    await attempts.settleAttempt(
      attempt.plan_id,
      keyword === 'applied' ? 'verified' : 'not_applied',
      operator,
    );
    outro(`Settled as ${keyword}.`);
  });
}

/** One decision covers the writes whose effect is absent. Any other needs a decision of its own. */
async function settleJobAttempts(
  attempts: UnclosedAttempts,
  jobAttempts: UnclosedAttempt[],
  operator: Caller,
): Promise<void> {
  const describeState = ({ possiblyInFlight, backend }: UnclosedAttempt): string =>
    possiblyInFlight ? 'may still be in flight' : `effect=${backend.effect}`;
  log.message(jobAttempts.map((each) => `${each.plan_id} ${each.tool} ${describeState(each)}`).join('\n'));
  const absent = jobAttempts.filter(
    ({ possiblyInFlight, backend }) => !possiblyInFlight && backend.effect === 'none',
  );
  if (absent.length === 0)
    throw new CommandError(
      'No write has effect=none. Wait for those in flight, and settle the others by plan_id.',
    );
  await promptForKeyword(
    `The system does not show the effect of ${absent.length} of these ${jobAttempts.length} writes. Settle those ${absent.length}?`,
    ['not applied'],
  );
  for (const { plan_id } of absent) await attempts.settleAttempt(plan_id, 'not_applied', operator);
  outro(`Settled ${absent.length} as not applied. job_control with action=retry sends them.`);
}
