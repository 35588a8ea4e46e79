import { serveCallers, getCallerToken } from '../support/callers.js';
import { runCli } from '../support/cli.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { startInTerminal, testInTerminal } from '../support/terminal.js';
import { RW, discardWrites } from '../support/writes.js';

const sandbox = useSandbox();

async function setUp() {
  const { userId } = await new Scenario(sandbox.env).createClient();
  const http = await serveCallers(
    { ...sandbox.env, ...RW, HQ_MCP_APPROVAL: 'always', HQ_MCP_PUBLIC_URL: 'https://hq.example.com/' },
    { anna: { mode: 'rw', may_approve: true }, boris: { may_approve: true }, clerk: { mode: 'rw' } },
  );
  const [anna, boris] = [http.as('anna'), http.as('boris')];
  const credit = { user_id: userId, kind: 'balance', amount: 70, comment: 'goodwill for anna@example.com' };
  const plan = (await anna.sendRequest('POST', '/v1/tools/billing_adjust', credit)).body.data;
  const confirmPlan = async () =>
    (await anna.sendRequest('POST', '/v1/tools/ops_confirm', { plan_id: plan.plan_id })).body;
  return { http, anna, boris, plan, id: plan.plan_id, confirmPlan };
}

test('a plan is applied once somebody other than its author has approved it', async () => {
  const { http, anna, boris, plan, id, confirmPlan } = await setUp();
  const link = expect.stringContaining(`https://hq.example.com/console#${id} `);
  expect([plan.hint, (await confirmPlan()).error]).toEqual([
    link,
    { code: 'approval_required', message: link },
  ]);
  expect((await boris.sendRequest('GET', '/v1/approvals')).body).toMatchObject({
    caller: 'caller:boris',
    plans: [{ plan_id: id, by: 'caller:anna', input: { comment: 'goodwill for anna@example.com' } }],
  });

  expect(await anna.sendRequest('POST', `/v1/approvals/${id}/approve`)).toMatchObject({
    status: 403,
    body: { error: { code: 'approval_required' } },
  });
  expect([(await confirmPlan()).outcome, http.listWrites()]).toEqual(['approval_required', []]);

  const approved = await boris.sendRequest('POST', `/v1/approvals/${id}/approve`, undefined, {
    'x-request-id': 'ticket-7',
  });
  expect([approved.body.status, (await confirmPlan()).data.status]).toEqual(['approved', 'applied']);
  const { records } = (await boris.sendRequest('GET', `/v1/journal?plan_id=${id}`)).body;
  expect(records).toContainEqual(
    expect.objectContaining({ outcome: 'approved', caller: 'caller:boris', request_id: 'ticket-7' }),
  );
  expect((await boris.sendRequest('POST', `/v1/approvals/${id}/approve`)).body.error.code).toBe('plan_used');
});

test('a rejected plan is no longer listed, and invalid ids and filters are rejected', async () => {
  const { boris, id, confirmPlan } = await setUp();
  expect((await boris.sendRequest('POST', `/v1/approvals/${id}/reject`)).body.status).toBe('rejected');
  expect([
    (await confirmPlan()).outcome,
    (await boris.sendRequest('GET', '/v1/approvals')).body.plans,
  ]).toEqual(['plan_rejected', []]);
  expect((await boris.sendRequest('POST', '/v1/approvals/nothing/approve')).status).toBe(400);
  expect((await boris.sendRequest('GET', '/v1/journal?limit=0')).body.error.message).toMatch(/^limit: /);
});

test('every approval route returns 403 without may_approve, for both token sources', async () => {
  const { http, id } = await setUp();
  for (const client of [http, http.as('clerk')]) {
    for (const [method, path] of [
      ['GET', '/v1/approvals'],
      ['GET', `/v1/approvals/${id}`],
      ['GET', '/v1/journal'],
      ['POST', `/v1/approvals/${id}/approve`],
      ['POST', `/v1/approvals/${id}/reject`],
    ])
      expect((await client.sendRequest(method, path)).status).toBe(403);
  }
});

test('the journal lists an attempt with no known outcome', async () => {
  const { http, boris, id, confirmPlan } = await setUp();
  await boris.sendRequest('POST', `/v1/approvals/${id}/approve`);
  discardWrites(http, 502);
  await confirmPlan();
  expect((await boris.sendRequest('GET', '/v1/journal?limit=1')).body).toMatchObject({
    unclosed: [{ plan_id: id, caller: 'caller:anna' }],
    records: [{ outcome: 'unknown' }],
    next_offset: 1,
  });
});

testInTerminal('approve --url needs a terminal, a token and a typed keyword', async () => {
  const { http, id, confirmPlan } = await setUp();
  const command = ['approve', id, '--url', http.url];
  expect((await runCli(command, { HQ_MCP_APPROVER_TOKEN: getCallerToken('boris') })).stderr).toContain(
    'needs a terminal',
  );

  const author = startInTerminal(command, { HQ_MCP_APPROVER_TOKEN: getCallerToken('anna') });
  await author.respondToPrompt('Type approve or reject', 'approve\r');
  expect([await author.exited, author.readScreen()]).toEqual([
    1,
    expect.stringContaining('other than its author'),
  ]);

  const other = startInTerminal(['approve', '--url', `${http.url}/console#${id}`]);
  await other.respondToPrompt('Your token', `${getCallerToken('boris')}\r`);
  await other.respondToPrompt('Type approve or reject', 'approve\r');
  expect([await other.exited, (await confirmPlan()).data.status]).toEqual([0, 'applied']);
  expect(other.readScreen()).not.toContain(getCallerToken('boris'));
});
