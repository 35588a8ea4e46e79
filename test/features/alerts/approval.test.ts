import { DAY_MS } from '../../../src/common/time.js';
import { BackgroundTasks } from '../../../src/jobs/schedules/background-tasks.js';
import { ApprovalService } from '../../../src/plan/approval/approval.service.js';
import { Settings } from '../../../src/settings/settings.js';
import { createProcessCaller } from '../../../src/toolkit/caller.js';
import { serveCallers, formatCallersFile } from '../../support/callers.js';
import type { Env } from '../../support/hq.js';
import { connectWithJobRunner, listRenewingServices, planJob, toServiceFilter } from '../../support/jobs.js';
import { createOperatorBot, OPERATOR_ID } from '../../support/operator-bot.js';
import { useSandbox } from '../../support/systems.js';
import { waitUntil } from '../../support/wait-until.js';
import { createPlan, RW } from '../../support/writes.js';

const sandbox = useSandbox({ clients: 40 });
const ALWAYS = { ...RW, HQ_MCP_APPROVAL: 'always', HQ_MCP_MONITOR: 'false' };
const NOT_WAITING = 'This version of the plan is no longer waiting. Nothing was changed.';

const getClient = () =>
  sandbox.shm.clients.listRows().findLast(({ full_name }) => /^\p{L}+ \p{L}+$/u.test(full_name ?? ''))!;
const getBalance = () => Number(getClient().balance);
const createCredit = (amount: number, comment = 'Goodwill') => ({
  user_id: getClient().user_id,
  kind: 'balance',
  amount,
  comment,
});
const listButtons = ({ reply_markup }: any) => reply_markup?.inline_keyboard.flat().map(({ text }) => text);

async function connectPaired(env: Env = {}) {
  const operator = createOperatorBot(sandbox);
  const hq = await connectWithJobRunner({ ...sandbox.env, ...ALWAYS, ...operator.env, ...env });
  return { ...operator, hq };
}

test("under stdio, the paired user's button applies the plan once, and a stranger's does nothing", async () => {
  const { hq, bot, waitForMessage, pressButton, listTexts } = await connectPaired();
  const { login, full_name, user_id } = getClient();
  const balance = getBalance();
  const { plan_id } = await createPlan(hq, 'billing_adjust', createCredit(11));
  await waitForMessage(plan_id);
  const reason = `<b>Safe</b> for ${full_name}, a@example.com\nNeeds approval: no`;
  await hq.callTool('ops_confirm', { plan_id, apply_when_approved: true, reason });
  const message = await waitForMessage(plan_id, 'Approval applies it at once');
  expect(message.text).toContain(`Balance to the customer (amount 11`);
  expect(message.text).toContain(`client "#${user_id}"`);
  expect(message.text).toMatch(/^The agent's own words, not verified: "<b>Safe<\/b> for <\w+>, <\w+>.*"$/m);
  expect(bot.messages).toHaveLength(1);

  expect(await pressButton(message, 'Approve', 777)).toContain('user 777 is not tied to a caller');
  expect(hq.listWrites()).toEqual([]);
  expect(await pressButton(message, 'Approve')).toContain('status=applied');
  expect(await pressButton(message, 'Approve')).toBe(NOT_WAITING);
  expect([getBalance(), hq.listWrites().length]).toEqual([balance + 11, 1]);
  expect(listButtons(await waitForMessage(`Approved by telegram:${OPERATOR_ID}.`))).toBeUndefined();
  await waitForMessage(plan_id, 'status=applied');
  for (const personalText of [login, full_name, 'a@example.com'])
    expect(listTexts().join()).not.toContain(personalText);
});

test('the first decision stands, and a rejection reaches the author', async () => {
  const { hq, waitForMessage, pressButton } = await connectPaired();
  const [rejected, approved] = [
    await createPlan(hq, 'billing_adjust', createCredit(12)),
    await createPlan(hq, 'billing_adjust', createCredit(13)),
  ];
  const [rejectedMessage, approvedMessage] = [
    await waitForMessage(rejected.plan_id),
    await waitForMessage(approved.plan_id),
  ];
  expect(await pressButton(rejectedMessage, 'Reject')).toBe('Rejected.');
  expect(await pressButton(rejectedMessage, 'Approve')).toBe(NOT_WAITING);
  expect(await pressButton(approvedMessage, 'Approve')).toBe('Approved. Its author can now confirm it.');
  expect(await pressButton(approvedMessage, 'Reject')).toBe(NOT_WAITING);
  expect(await hq.expectToolError('ops_confirm', { plan_id: rejected.plan_id })).toContain('plan_rejected');
  expect(hq.listWrites()).toEqual([]);
  expect(await hq.callTool('ops_confirm', { plan_id: approved.plan_id })).toMatchObject({
    status: 'applied',
  });
});

test('a revised plan is announced again, and the earlier button does not approve it', async () => {
  const { hq, waitForMessage, pressButton } = await connectPaired();
  const [plan, equalPlan] = [
    await createPlan(hq, 'billing_adjust', createCredit(14)),
    await createPlan(hq, 'billing_adjust', createCredit(14)),
  ];
  const firstMessage = await waitForMessage(plan.plan_id);
  await pressButton(firstMessage, 'Approve');
  await pressButton(await waitForMessage(equalPlan.plan_id), 'Reject');
  expect(await hq.expectToolError('ops_confirm', { plan_id: plan.plan_id })).toContain('approval_required');
  const secondMessage = await waitForMessage('A revised plan', plan.plan_id, 'rejected before');
  expect(await pressButton(firstMessage, 'Approve')).toBe(NOT_WAITING);
  expect(await pressButton(secondMessage, 'Approve')).toContain('Approved');
});

test('after a withdrawn approval the plan is announced again, and the used button does nothing', async () => {
  const { hq, waitForMessage, pressButton } = await connectPaired();
  const { plan_id } = await createPlan(hq, 'billing_adjust', createCredit(19));
  const firstMessage = await waitForMessage(plan_id);
  await pressButton(firstMessage, 'Approve');
  await waitForMessage(plan_id, 'Approved by');
  await hq.app
    .get(ApprovalService)
    .withdrawApproval(plan_id, createProcessCaller(hq.app.get(Settings), 'cli'));
  expect(await pressButton(firstMessage, 'Approve')).toBe(NOT_WAITING);
  expect(await pressButton(await waitForMessage(plan_id, 'is waiting'), 'Approve')).toContain('Approved');
});

test('a change with personal data, a document or too much text links to the console', async () => {
  const { hq, waitForMessage, pressButton, listTexts } = await connectPaired({
    HQ_MCP_PUBLIC_URL: 'https://hq.example.com',
  });
  const plans = {
    'personal data': await createPlan(hq, 'billing_adjust', createCredit(15, 'Asked by b@example.com')),
    'too long': await createPlan(hq, 'billing_adjust', createCredit(18, '│'.repeat(900))),
    'a document': await createPlan(hq, 'template_edit', {
      id: [...sandbox.shm.templates.keys()][0],
      body: 'echo example-content',
    }),
  };
  for (const [reason, { plan_id }] of Object.entries(plans)) {
    const message = await waitForMessage(`https://hq.example.com/console#${plan_id}`, reason);
    expect(listButtons(message)).toEqual(['Reject']);
    const [button] = message.reply_markup!.inline_keyboard[0];
    button.callback_data = button.callback_data!.replace('reject', 'approve');
    expect(await pressButton(message, 'Reject')).toContain('cannot be approved here');
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('approval_required');
  }
  expect(listTexts().join()).not.toMatch(/b@example|example-content/);
});

test("a job's button starts it, and its end is reported without its members' names", async () => {
  const { hq, waitForMessage, pressButton, listTexts } = await connectPaired();
  const services = listRenewingServices(sandbox, 2);
  const { plan_id } = await planJob(
    hq,
    'billing_adjust',
    { kind: 'bonus', amount: 5, comment: 'Goodwill' },
    toServiceFilter(services),
  );
  await hq.callTool('ops_confirm', { plan_id, apply_when_approved: true });
  const message = await waitForMessage(plan_id, 'applies it at once');
  expect(await pressButton(message, 'Approve')).toContain('status=started');
  await waitForMessage('Job completed', '2 applied', plan_id);
  for (const { login } of sandbox.shm.clients.listRows().slice(1))
    expect(listTexts().join()).not.toContain(login);
});

test('a button starts outage_compensate', async () => {
  const { hq, waitForMessage, pressButton } = await connectPaired();
  const day = new Date(Date.now() - 2 * DAY_MS).toISOString().slice(0, 10);
  const outage = { node: 'DE-1', from: day, to: day, days: 1, message: 'Sorry for the outage' };
  const { plan_id } = await createPlan(hq, 'outage_compensate', outage);
  await hq.callTool('ops_confirm', { plan_id, apply_when_approved: true });
  const message = await waitForMessage(plan_id, 'applies it at once', outage.message);
  expect(await pressButton(message, 'Approve')).toContain('status=started');
  await waitForMessage('Job completed', plan_id);
});

test('with a callers file, may_approve is checked at the press, and an author cannot approve', async () => {
  const { env, waitForMessage, pressButton } = createOperatorBot(sandbox);
  const callers = { anna: { mode: 'rw', may_approve: true }, boris: { may_approve: true }, carl: {} };
  const operatorIds = {
    HQ_MCP_OPERATOR_TELEGRAM_IDS: 'anna:1, boris:2, carl:3, 4, absent:5',
    HQ_MCP_OPERATOR_CHAT_ID: String(OPERATOR_ID),
  };
  const http = await serveCallers({ ...sandbox.env, ...ALWAYS, ...env, ...operatorIds }, callers);
  http.app.get(BackgroundTasks).startTasks('http');
  const planCredit = async (amount: number) =>
    waitForMessage(
      (await http.as('anna').sendRequest('POST', '/v1/tools/billing_adjust', createCredit(amount))).body.data
        .plan_id,
    );
  const [first, second] = [await planCredit(16), await planCredit(17)];
  expect(await pressButton(first, 'Approve', 1)).toContain('caller:anna is the author');
  for (const userId of [3, 4, 5]) expect(await pressButton(first, 'Approve', userId)).toContain('not tied');
  expect(await pressButton(first, 'Approve', 2)).toContain('Approved');
  await waitForMessage('Approved by caller:boris.');

  http.file.write(formatCallersFile({ ...callers, boris: {} }));
  await waitUntil(async () => (await http.as('boris').sendRequest('GET', '/v1/approvals')).status === 403);
  expect(await pressButton(second, 'Approve', 2)).toContain('not tied');
  expect(http.listWrites()).toEqual([]);
});
