import { appendFileSync, mkdirSync, readFileSync, renameSync, rmdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { connectHq, type Hq } from '../support/hq.js';
import { serveHttp, TOKENS } from '../support/http.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import {
  applyWrite,
  dropWriteResponses,
  createPlan,
  RW,
  discardWrites,
  undoWrite,
} from '../support/writes.js';

const sandbox = useSandbox();
let credit: { user_id: number; kind: string; amount: number; comment: string };

beforeEach(async () => {
  const { userId } = await new Scenario(sandbox.env).createClient();
  credit = { user_id: userId, kind: 'balance', amount: 100.1, comment: 'goodwill' };
});

const connectServer = (env = {}, client?: Client) => connectHq({ ...sandbox.env, ...RW, ...env }, client);
const getBalance = async (hq: Hq) =>
  (await hq.callTool('client_overview', { shm_user_id: credit.user_id })).shm.user.balance;
const readJournal = (hq: Hq) => join(hq.env.HQ_MCP_STATE_DIR!, 'audit.jsonl');

test('a plan is applied once, journalled, and undone once', async () => {
  const hq = await connectServer();
  const made = await createPlan(hq, 'billing_adjust', credit);
  const { plan_id } = made;
  expect(made.diff).toEqual([{ path: 'balance', from: 0, to: 100.1 }]);
  expect(await hq.expectToolError('billing_adjust', { ...credit, amount: 200, plan_id })).toContain(
    '(plan_mismatch)',
  );
  expect(await hq.callTool('billing_adjust', { ...credit, plan_id })).toMatchObject({
    status: 'applied',
    verification: { outcome: 'verified' },
  });
  expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('(plan_used)');
  expect(await hq.expectToolError('billing_adjust', credit)).toContain('allow_duplicate');
  expect(await getBalance(hq)).toBe(100.1);

  const { records } = await hq.callTool('ops_audit', { plan_id });
  expect(records.map(({ outcome }) => outcome)).toEqual([
    'rejected',
    'applied',
    'applying',
    'rejected',
    'planned',
  ]);
  expect(records[1]).toMatchObject({
    format: 1,
    caller: 'local',
    attempt: records[2].id,
    target: { system: 'shm', id: credit.user_id },
  });
  expect(statSync(readJournal(hq)).mode & 0o777).toBe(0o600);

  const second = await createPlan(hq, 'ops_undo', { plan_id });
  await undoWrite(hq, made);
  expect(await hq.expectToolError('ops_confirm', { plan_id: second.plan_id })).toContain('(not_reversible)');
  expect(await getBalance(hq)).toBe(0);
});

test('a plan is refused when its target has moved', async () => {
  const hq = await connectServer();
  const { plan_id } = await createPlan(hq, 'billing_adjust', credit);
  await applyWrite(hq, 'billing_adjust', { ...credit, amount: 5 });
  expect(await hq.expectToolError('ops_confirm', { plan_id })).toMatch(/\(state_changed\).*balance/);
});

test('a plan is bound to its caller and its backend, and REST refuses with a 4xx', async () => {
  const http = await serveHttp({ ...sandbox.env, ...RW });
  const { plan_id } = (await http.sendRequest('POST', '/v1/tools/billing_adjust', credit)).body.data;
  const stranger = await http.sendRequest(
    'POST',
    '/v1/tools/ops_confirm',
    { plan_id },
    { authorization: `Bearer ${TOKENS.bot}` },
  );
  expect([stranger.status, stranger.body.error.code]).toEqual([404, 'plan_not_found']);
  const elsewhere = await serveHttp({ ...sandbox.env, ...RW, HQ_MCP_STATE_DIR: http.env.HQ_MCP_STATE_DIR });
  expect((await elsewhere.sendRequest('POST', '/v1/tools/ops_confirm', { plan_id })).body.error.code).toBe(
    'plan_not_found',
  );
  expect([...http.listWrites(), ...elsewhere.listWrites()]).toEqual([]);
  expect((await http.sendRequest('POST', '/v1/tools/ops_confirm', { plan_id })).body.data.status).toBe(
    'applied',
  );
});

test.each([{ HQ_MCP_MODE: 'ro' }, { HQ_MCP_PROFILE: 'bot' }, { HQ_MCP_DENY_TOOLS: 'billing_adjust' }])(
  'no write under %j',
  async (env) => {
    const hq = await connectServer(env);
    expect(await hq.expectToolError('billing_adjust', credit)).toContain('(not_found)');
    expect(JSON.parse(readFileSync(readJournal(hq), 'utf8'))).toMatchObject({
      outcome: 'rejected',
      input: Object.keys(credit),
    });
  },
);

test('a plan can be listed and cancelled', async () => {
  const hq = await connectServer();
  const { plan_id } = await createPlan(hq, 'billing_adjust', credit);
  expect((await hq.callTool('ops_plans')).data).toMatchObject([{ plan_id, stakes: { amount: 100.1 } }]);
  expect((await hq.callTool('ops_plans', { cancel: plan_id })).data).toEqual([]);
  expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('(plan_not_found)');
});

test('caps hold for one operation, either way, and for the day, when planning and when applying', async () => {
  const hq = await connectServer({ HQ_MCP_MAX_OP_AMOUNT: '150', HQ_MCP_MAX_DAILY_AMOUNT: '200' });
  expect(await hq.expectToolError('billing_adjust', { ...credit, amount: -150.01 })).toContain(
    'HQ_MCP_MAX_OP_AMOUNT',
  );
  const early = await createPlan(hq, 'billing_adjust', {
    ...credit,
    user_id: sandbox.cases.noServices.userId,
  });
  await applyWrite(hq, 'billing_adjust', credit);
  expect(await hq.expectToolError('ops_confirm', { plan_id: early.plan_id })).toContain(
    'HQ_MCP_MAX_DAILY_AMOUNT',
  );
  await applyWrite(hq, 'billing_adjust', { ...credit, amount: 99.9 });
  expect(await hq.expectToolError('billing_adjust', { ...credit, amount: 0.01 })).toContain('(cap_exceeded)');
});

describe('the outcome comes from reading again', () => {
  test('a 200 that did nothing is not_applied, and frees its share of the cap', async () => {
    const hq = await connectServer({ HQ_MCP_MAX_DAILY_USERS: '1' });
    discardWrites(hq, 200);
    expect(await applyWrite(hq, 'billing_adjust', credit, ['not_applied'])).toMatchObject({
      status: 'not_applied',
    });
    hq.shm.interceptor = undefined;
    await applyWrite(hq, 'billing_adjust', credit);
    expect(await hq.expectToolError('billing_adjust', { ...credit, amount: 1 })).toContain(
      'HQ_MCP_MAX_DAILY_USERS',
    );
  });

  test('a lost answer is not resent, and its effect is found', async () => {
    const hq = await connectServer();
    dropWriteResponses(hq);
    await applyWrite(hq, 'billing_adjust', credit);
    expect([hq.listWrites().length, await getBalance(hq)]).toEqual([1, 100.1]);
  });

  test('an effect that is not found is unknown, bars an equal write, and shows when it arrives', async () => {
    const hq = await connectServer();
    let deliver: () => Promise<unknown>;
    hq.shm.interceptSource('PUT /admin/user/payment', async (_, pass) => void (deliver = pass));
    const { plan_id } = await applyWrite(hq, 'billing_adjust', credit, ['unknown']);
    expect(
      await hq.expectToolError('billing_adjust', { ...credit, comment: 'again', allow_duplicate: true }),
    ).toContain('(outcome_unsettled)');
    expect(await hq.expectToolError('ops_undo', { plan_id })).toContain('(outcome_unsettled)');
    expect((await hq.callTool('ops_audit')).unclosed).toMatchObject([
      { plan_id, possiblyInFlight: false, backend: { effect: 'none' } },
    ]);
    await deliver!();
    expect((await hq.callTool('ops_audit', { tool: 'other' })).unclosed).toMatchObject([
      { plan_id, backend: { effect: 'whole' } },
    ]);
  });

  test("a caller's cancellation does not abort an apply", async () => {
    const hq = await connectServer();
    const { plan_id } = await createPlan(hq, 'billing_adjust', credit);
    const cancel = new AbortController();
    hq.shm.interceptSource('PUT /admin/user/payment', (_, pass) =>
      Promise.resolve(cancel.abort()).then(pass),
    );
    await expect(
      hq.client.callTool({ name: 'ops_confirm', arguments: { plan_id } }, undefined, {
        signal: cancel.signal,
      }),
    ).rejects.toThrow(/abort/i);
    await hq.app.close();
    expect(readFileSync(readJournal(hq), 'utf8')).toContain('"verification":{"outcome":"verified"}');
  });
});

describe('the journal', () => {
  test('that cannot be written stops the write, and leaves the plan usable', async () => {
    const hq = await connectServer();
    const { plan_id } = await createPlan(hq, 'billing_adjust', credit);
    renameSync(readJournal(hq), `${readJournal(hq)}.kept`);
    mkdirSync(readJournal(hq));
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toMatch(
      /\(store_unavailable\).*HQ_MCP_AUDIT_PATH/,
    );
    rmdirSync(readJournal(hq));
    expect(await hq.callTool('ops_confirm', { plan_id })).toMatchObject({ status: 'applied' });
  });

  test('survives a torn line and a rotation of its file', async () => {
    const hq = await connectServer();
    const first = await applyWrite(hq, 'billing_adjust', credit);
    appendFileSync(readJournal(hq), '{"at":"torn');
    await createPlan(hq, 'billing_adjust', { ...credit, amount: 1 });
    expect((await hq.callTool('ops_audit')).counts).toMatchObject({ returned: 4, corrupt: 0 });
    expect(readFileSync(readJournal(hq), 'utf8')).toContain('{"at":"torn\n{');

    for (const amount of [2, 3]) {
      appendFileSync(
        readJournal(hq),
        `${JSON.stringify({ at: '2020', tool: 'filler', pad: 'x'.repeat(8 << 20) })}\n`,
      );
      await createPlan(hq, 'billing_adjust', { ...credit, amount });
    }
    expect(statSync(readJournal(hq)).size).toBeLessThan(5000);
    expect((await hq.callTool('ops_audit', { plan_id: first.plan_id })).counts.returned).toBe(3);
    expect(await hq.callTool('ops_audit', { target_id: credit.user_id, limit: 5 })).toMatchObject({
      counts: { returned: 5 },
      next_offset: 5,
    });
  });
});

test.each([
  [{ action: 'accept', content: { approve: true } }, 'applied'],
  [{ action: 'accept', content: {} }, 'approval_required'],
  [{ action: 'decline' }, 'approval_required'],
])('a person answering %j on stdio leads to %s', async (answer, expected) => {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: { form: {} } } });
  const asked: string[] = [];
  client.setRequestHandler(
    ElicitRequestSchema,
    ({ params }) => asked.push(params.message) && (answer as any),
  );
  const hq = await connectServer({ HQ_MCP_APPROVAL: 'always' }, client);
  const { plan_id, expiresAt } = await createPlan(hq, 'billing_adjust', credit);
  expect(Date.parse(expiresAt) - Date.now()).toBeGreaterThan(23 * 3_600_000);
  expect((await hq.tryTool('ops_confirm', { plan_id })).content[0].text).toContain(expected);
  expect([asked, (await hq.callTool('ops_plans')).items]).toEqual([
    [expect.stringContaining('balance: 0 -> 100.1')],
    expected === 'applied' ? 0 : 1,
  ]);
});

test('text that holds a redaction marker is never written', async () => {
  expect(
    await (
      await connectServer()
    ).expectToolError('billing_adjust', { ...credit, comment: 'was <redacted:jwt>' }),
  ).toContain('comment contains a redaction marker');
});
