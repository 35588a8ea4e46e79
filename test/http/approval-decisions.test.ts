import { omit } from 'es-toolkit';
import { PlanRepository } from '../../src/plan/storage/plan.repository.js';
import { NO_EFFECTS } from '../../src/plan/policy/effects.js';
import { getCallerToken } from '../support/callers.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { startInTerminal, testInTerminal } from '../support/terminal.js';
import { createUserRecord, readUserRecord } from '../support/user-edits.js';
import { createPlan } from '../support/writes.js';
import { connectWithElicitation, serveApprovals } from '../support/approval-server.js';

const sandbox = useSandbox();

async function createCredit() {
  const { userId } = await new Scenario(sandbox.env).createClient();
  return { user_id: userId, kind: 'balance', amount: 70, comment: 'Goodwill' };
}

test('a rejection reaches the author, and an equal plan waits until a person overrules it', async () => {
  const { http, createPlan, confirmPlan, sendDecision } = await serveApprovals(sandbox.env);
  const credit = await createCredit();
  const [rejected, earlier] = [
    await createPlan('billing_adjust', credit),
    await createPlan('billing_adjust', credit),
  ];
  expect(rejected.approval).toBeUndefined();
  await sendDecision(rejected, 'reject', { reason: 'Refunded by card' });
  const reason = expect.stringContaining('"Refunded by card"');
  expect((await confirmPlan(rejected)).error).toEqual({ code: 'plan_rejected', message: reason });
  expect((await confirmPlan(rejected, 'colleague')).outcome).toBe('plan_not_found');
  expect((await confirmPlan(earlier)).error).toEqual({ code: 'approval_required', message: reason });

  const equal = await createPlan('billing_adjust', { ...credit, comment: 'Other words' }, 'colleague');
  expect(equal).toMatchObject({
    approval: { waiting: true, reason },
    rejected_before: { plan_id: rejected.plan_id, by: 'caller:approver', reason: 'Refunded by card' },
  });
  expect([(await confirmPlan(equal, 'colleague')).outcome, http.listWrites()]).toEqual([
    'approval_required',
    [],
  ]);

  await sendDecision(equal, 'approve');
  expect((await confirmPlan(equal, 'colleague')).data.status).toBe('applied');
  expect((await createPlan('billing_adjust', { ...credit, allow_duplicate: true })).approval).toBeUndefined();
});

test('under HQ_MCP_APPROVAL=never an equal plan reports the rejection and does not wait', async () => {
  const { createPlan, confirmPlan, sendDecision } = await serveApprovals({
    ...sandbox.env,
    HQ_MCP_APPROVAL: 'never',
  });
  const credit = await createCredit();
  await sendDecision(await createPlan('billing_adjust', credit), 'reject');
  const equal = await createPlan('billing_adjust', credit);
  expect([equal.rejected_before.by, (await confirmPlan(equal)).data.status]).toEqual([
    'caller:approver',
    'applied',
  ]);
});

test("the author's cancellation is no rejection", async () => {
  const { createPlan, confirmPlan, callTool } = await serveApprovals(sandbox.env);
  const credit = await createCredit();
  const cancelled = await createPlan('billing_adjust', credit);
  await callTool('ops_plans', { cancel: cancelled.plan_id });
  expect((await confirmPlan(cancelled)).outcome).toBe('plan_not_found');
  expect((await createPlan('billing_adjust', credit)).approval).toBeUndefined();
});

test.each([
  [{ approve: false, reject: true }, /plan_rejected.*no reason given/],
  [{ approve: false, reason: 'Too much' }, /plan_rejected.*"Too much"/],
  [{ approve: true, reject: true }, /plan_rejected/],
  [{ approve: false, reject: false, reason: '' }, /approval_required/],
])('the elicitation answer %j gives %s', async (content, expected) => {
  const { hq } = await connectWithElicitation({ ...sandbox.env, HQ_MCP_APPROVAL: 'always' }, content);
  const { plan_id } = await createPlan(hq, 'billing_adjust', await createCredit());
  expect(await hq.expectToolError('ops_confirm', { plan_id })).toMatch(expected);
});

testInTerminal('approve --url sends the reason of a rejection', async () => {
  const { http, createPlan, confirmPlan } = await serveApprovals({
    ...sandbox.env,
    HQ_MCP_APPROVAL: 'always',
  });
  const answer = await createPlan('billing_adjust', await createCredit());
  const terminal = startInTerminal(['approve', answer.plan_id, '--url', http.url], {
    HQ_MCP_APPROVER_TOKEN: getCallerToken('approver'),
  });
  await terminal.respondToPrompt('Type approve or reject', 'reject\r');
  await terminal.respondToPrompt('Reason for its author', 'Ask Anna\r');
  expect([await terminal.exited, (await confirmPlan(answer)).error.message]).toEqual([
    0,
    expect.stringContaining('"Ask Anna"'),
  ]);
});

test('an approval applies only to the version that was displayed', async () => {
  const scenario = new Scenario(sandbox.env);
  const env = { ...sandbox.env, HQ_MCP_APPROVAL: 'always' };
  const { http, createPlan, getReview, confirmPlan, sendDecision } = await serveApprovals(env);
  const user = await createUserRecord(scenario);
  const request = { action: 'disable', user_id: user.id };
  const [answer, equal] = [
    await createPlan('subscription_ops', request),
    await createPlan('subscription_ops', request),
  ];
  const { version } = await getReview(answer);
  expect((await sendDecision(answer, 'approve', { version })).status).toBe(200);

  await sendDecision(equal, 'reject', { reason: 'Still paying' });
  expect((await confirmPlan(answer)).outcome).toBe('approval_required');
  for (const body of [{ version }, undefined])
    expect((await sendDecision(answer, 'approve', body)).body.error.code).toBe('state_changed');
  expect([(await confirmPlan(answer)).outcome, http.listWrites()]).toEqual(['approval_required', []]);

  const revised = await getReview(answer);
  expect(revised.rejected_before.reason).toBe('Still paying');
  await sendDecision(answer, 'approve', { version: revised.version });
  await confirmPlan(answer);
  expect((await readUserRecord(scenario, user)).status).toBe('DISABLED');
});

test('a template plan that version 1.0 stored waits again, with its whole diff', async () => {
  const { http, createPlan, getReview, confirmPlan, sendDecision } = await serveApprovals(sandbox.env);
  sandbox.shm.templates.set('greeting', { id: 'greeting', data: 'Hello\n', settings: null });
  const answer = await createPlan('template_edit', { id: 'greeting', body: 'Bye\n' });
  const plans = http.app.get(PlanRepository);
  await plans.savePlan({
    ...omit(await plans.getOpenPlan(answer.plan_id), ['documentDiffs']),
    isFormat1: true,
    subjects: [],
    effects: NO_EFFECTS,
  });

  expect((await sendDecision(answer, 'approve')).status).toBe(200);
  expect([(await confirmPlan(answer)).outcome, http.listWrites()]).toEqual(['approval_required', []]);
  expect((await getReview(answer)).documents[0].unified_diff).toContain('-Hello\n+Bye\n');
});
