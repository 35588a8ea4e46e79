import { Store } from '../../src/store/store.js';
import { createKillHook } from '../store/kill-hook.js';
import { deleteLocks } from '../store/storage.js';
import { runCli, CliProcess } from '../support/cli.js';
import { connectHq } from '../support/hq.js';
import { createHttpClient, TOKENS } from '../support/http.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { startInTerminal, testInTerminal } from '../support/terminal.js';
import { applyWrite, createPlan, RW, discardWrites } from '../support/writes.js';

const sandbox = useSandbox();

async function setUp(env = {}) {
  const { userId } = await new Scenario(sandbox.env).createClient();
  const hq = await connectHq({ ...sandbox.env, ...RW, ...env });
  const credit = { user_id: userId, kind: 'balance', amount: 70, comment: 'goodwill' };
  const listPayments = async () =>
    (await hq.callTool('client_overview', { shm_user_id: userId })).shm.payments.items;
  return { hq, credit, payments: listPayments };
}

test('of 20 confirmations at the same moment, from four processes, exactly one writes', async () => {
  const { hq, credit, payments: listPayments } = await setUp();
  const env = {
    ...hq.env,
    LOG_LEVEL: 'info',
    HQ_MCP_HTTP_TOKENS: `staff:${TOKENS.staff}`,
    HQ_MCP_HTTP_PORT: '0',
  };
  const replicas = await Promise.all(
    [1, 2, 3, 4].map(async () =>
      createHttpClient((await new CliProcess(['http'], env).waitForOutput(/url=(\S+)/))[1], {
        authorization: `Bearer ${TOKENS.staff}`,
      }),
    ),
  );
  const { plan_id } = (await replicas[0].sendRequest('POST', '/v1/tools/billing_adjust', credit)).body.data;
  const answers = await Promise.all(
    Array.from({ length: 20 }, (_, n) =>
      replicas[n % 4].sendRequest('POST', '/v1/tools/ops_confirm', { plan_id }),
    ),
  );
  expect(answers.map(({ body }) => body.outcome).sort((a, b) => a.localeCompare(b))).toEqual([
    'ok',
    ...Array(19).fill('plan_used'),
  ]);
  expect([hq.listWrites().length, await listPayments()]).toEqual([1, 1]);
});

/** After a kill: a second confirmation pays only if the first never claimed the plan, and the audit matches the backend. */
async function expectTheTruth(
  { hq, payments: listPayments }: Awaited<ReturnType<typeof setUp>>,
  plan_id: string,
) {
  hq.shm.interceptor = undefined;
  await deleteLocks(hq.app.get(Store));
  const paid = await listPayments();
  const { unclosed, records } = await hq.callTool('ops_audit', { plan_id });
  const outcomes = records.map(({ outcome }) => outcome);
  const again = await hq.tryTool('ops_confirm', { plan_id });

  const claimed = unclosed.length > 0 || outcomes.includes('applied');
  expect({
    paidInAll: await listPayments(),
    secondWasRefused: Boolean(again.isError),
    journalledFirst: paid === 0 || outcomes.includes('applying'),
    backend: unclosed.map(({ backend, possiblyInFlight }) => [backend.effect, possiblyInFlight]),
    calledApplied: outcomes.includes('applied') && paid === 0,
  }).toEqual({
    paidInAll: claimed ? paid : 1,
    secondWasRefused: claimed,
    journalledFirst: true,
    backend: unclosed.map(() => [paid ? 'whole' : 'none', true]),
    calledApplied: false,
  });
  return { claimed, paid };
}

test('SIGKILL at each write to disk', async () => {
  const seen: string[] = [];
  for (let step = 1, killed = true; killed; step++) {
    const world = await setUp();
    const { plan_id } = await createPlan(world.hq, 'billing_adjust', world.credit);
    const { code } = await runCli(['call', 'ops_confirm', JSON.stringify({ plan_id })], world.hq.env, {
      nodeArgs: ['--import', createKillHook(step)],
    });
    killed = code === null;
    seen.push(JSON.stringify(await expectTheTruth(world, plan_id)));
  }
  expect([...new Set(seen)]).toEqual([
    '{"claimed":false,"paid":0}',
    '{"claimed":true,"paid":0}',
    '{"claimed":true,"paid":1}',
  ]);
}, 180_000);

test.each([
  ['reading again', 'GET /admin/user/service', false, { claimed: false, paid: 0 }],
  ['sending the write', 'PUT /admin/user/payment', false, { claimed: true, paid: 0 }],
  ['awaiting its answer', 'PUT /admin/user/payment', true, { claimed: true, paid: 1 }],
])('SIGKILL while %s', async (_, source, arrives, expected) => {
  const world = await setUp();
  const { plan_id } = await createPlan(world.hq, 'billing_adjust', world.credit);
  const confirming = new CliProcess(['call', 'ops_confirm', JSON.stringify({ plan_id })], world.hq.env);
  world.hq.shm.interceptSource(source, async (_request, pass) => {
    if (arrives) await pass();
    confirming.child.kill('SIGKILL');
    await confirming.exited;
    return undefined;
  });
  await confirming.exited;
  expect(await expectTheTruth(world, plan_id)).toEqual(expected);
});

test('approving and settling need a terminal', async () => {
  for (const command of ['approve', 'settle']) {
    expect(await runCli([command], sandbox.env)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('needs a terminal'),
    });
  }
});

testInTerminal.each([
  ['approve', '"status":"applied"'],
  ['reject', 'with the reason "Not now"'],
  ['y', 'approval_required'],
])('a person who types %s leads to %s', async (word, expected) => {
  const { hq, credit } = await setUp({ HQ_MCP_APPROVAL: 'always' });
  const { plan_id } = await createPlan(hq, 'billing_adjust', credit);
  expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain(`hq-mcp approve ${plan_id}`);
  const terminal = startInTerminal(['approve', plan_id], hq.env);
  await terminal.respondToPrompt('Type approve or reject', `${word}\r`);
  if (word === 'reject') await terminal.respondToPrompt('Reason for its author', 'Not now\r');
  await terminal.exited;
  expect(terminal.readScreen()).toContain('balance: 0 -> 70');
  expect((await hq.tryTool('ops_confirm', { plan_id })).content[0].text).toContain(expected);
});

testInTerminal('a person settles an unknown outcome, which frees the equal write and the cap', async () => {
  const { hq, credit } = await setUp({ HQ_MCP_MAX_DAILY_AMOUNT: '100' });
  discardWrites(hq, 504, '');
  await applyWrite(hq, 'billing_adjust', credit, ['unknown']);
  hq.shm.interceptor = undefined;
  expect(await hq.expectToolError('billing_adjust', { ...credit, amount: 71 })).toContain('(cap_exceeded)');

  const terminal = startInTerminal(['settle'], hq.env);
  await terminal.respondToPrompt('Which unclosed attempt', '\r');
  await terminal.respondToPrompt('Type applied or not applied', 'not applied\r');
  expect(await terminal.exited).toBe(0);
  await applyWrite(hq, 'billing_adjust', credit);
  expect((await hq.callTool('ops_audit')).unclosed).toEqual([]);
});
