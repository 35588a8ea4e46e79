import { mapValues } from 'es-toolkit';
import { computeDiff } from '../../src/plan/index.js';
import { connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { applyWrite, createPlan, discardWrites, UNATTENDED, undoWrite } from '../support/writes.js';

const sandbox = useSandbox();
const connectWritable = () => connectHq({ ...sandbox.env, ...UNATTENDED });
const stringifyValues = (args) =>
  mapValues(args, (value) => (typeof value === 'string' ? value : JSON.stringify(value)));
const buildCredit = (amount) => ({
  user_id: sandbox.cases.healthy.userId,
  kind: 'balance',
  amount,
  comment: 'test',
});
const getFirstServerId = async (hq) => (await hq.callTool('hcloud_list_servers')).servers[0].id;

describe('an argument sent as a JSON string', () => {
  test.each([
    ['true', 1],
    ['false', 0],
  ])('include_blocked=%j finds %d blocked clients', async (include_blocked, items) => {
    const args = { text: sandbox.cases.blockedClient.email, include_blocked, limit: '5000', offset: '0' };
    const hq = await connectHq(sandbox.env);
    expect(await hq.callTool('client_search', args)).toMatchObject({ items, limit: 200, offset: 0 });
  });

  test('credits the exact amount', async () => {
    const hq = await connectWritable();
    const { userId } = sandbox.cases.healthy;
    const getBalance = async () =>
      (await hq.callTool('client_overview', { shm_user_id: String(userId) })).shm.user.balance;
    const balance = await getBalance();
    await applyWrite(hq, 'billing_adjust', stringifyValues(buildCredit('99.90')));
    expect(await getBalance()).toBeCloseTo(balance + 99.9);
  });

  test('gives the same plan for a list, its items and an object', async () => {
    const hq = await connectWritable();
    const { userId, userServiceId } = sandbox.cases.healthy;
    const getDiff = async (tool, args) => (await createPlan(hq, tool, args)).diff;
    const expectedDiff = await getDiff('service_grant_days', { user_service_ids: [userServiceId], days: 1 });
    for (const user_service_ids of [`[${userServiceId}]`, [`${userServiceId}`], `["${userServiceId}"]`])
      expect(await getDiff('service_grant_days', { user_service_ids, days: '1' })).toEqual(expectedDiff);
    const edit = { user_id: userId, fields: { comment: 'a: "b\\", {c}', full_name: '[1]' } };
    expect(await getDiff('user_flags', stringifyValues(edit))).toEqual(await getDiff('user_flags', edit));
  });

  test('stays text where text is expected', async () => {
    const hq = await connectHq(sandbox.env);
    for (const query of ['true', '["a"]', '{"a":1}'])
      expect((await hq.callTool('client_resolve', { query })).query).toBe(query);
  });

  test.each([
    ...['', ' 5', '+5', '05', '0x10', '1e2', '1,5', '1.000', '5 RUB', 'NaN', 'Infinity', 'null', 'true'].map(
      (amount) => ['billing_adjust', 'amount', amount],
    ),
    ['billing_adjust', 'amount', '0.10000000000000000001'],
    ['billing_adjust', 'user_id', '9007199254740993'],
    ['billing_adjust', 'user_id', '2.5'],
    ['billing_adjust', 'user_id', '[2]'],
    ...['1', 'yes', 'True', ''].map((value) => ['client_search', 'include_blocked', value]),
    ...['1,2', '1', '[1,', '[1.0000000000000000001]'].map((ids) => [
      'service_grant_days',
      'user_service_ids',
      ids,
    ]),
    ...['[]', "{'block':1}", '{"block":0,"block":1}', '{"phone":9007199254740993}'].map((fields) => [
      'user_flags',
      'fields',
      fields,
    ]),
    ['hcloud_get_server', 'id', '42'],
    ['hcloud_get_volume', 'id', '42'],
    ['hcloud_wait_action', 'id', '42'],
  ])('%s refuses %s=%j before any request', async (tool, name, value) => {
    const hq = await connectWritable();
    expect(await hq.expectToolError(tool, { [name]: value })).toMatch(
      new RegExp(`invalid_input.* ${name} must be`),
    );
    expect(hq.listRequests()).toEqual([]);
  });

  test('is decoded for a Hetzner body, whose ids stay strict', async () => {
    const hq = await connectWritable();
    const id = await getFirstServerId(hq);
    await applyWrite(hq, 'hcloud_update_server', { id, body: '{"labels":{"tier":"1"}}' });
    expect(JSON.parse(hq.listWrites()[0].body)).toEqual({ labels: { tier: '1' } });
    expect(
      await hq.expectToolError('hcloud_raw_request', {
        method: 'POST',
        path: '/volumes/1/actions/attach',
        body: `{"server":"${id}"}`,
      }),
    ).toMatch(/invalid_input.*body\.server/);
  });

  test('has the request hash of the typed argument', async () => {
    const hq = await connectWritable();
    const args = { user_id: sandbox.cases.healthy.userId, fields: { comment: 'once' } };
    discardWrites(hq, 504);
    await applyWrite(hq, 'user_flags', stringifyValues(args), ['unknown']);
    expect(await hq.expectToolError('user_flags', args)).toContain('(outcome_unsettled)');
  });

  test("is checked against a bot's customer like the typed argument", async () => {
    const { healthy, noSquad } = sandbox.cases;
    const bot = await connectHq({
      ...sandbox.env,
      HQ_MCP_PROFILE: 'bot',
      HQ_MCP_BOT_CLIENT_ID: String(healthy.userId),
    });
    const ownIds = { shm_user_id: healthy.userId, remna_user_id: healthy.panelUserId };
    expect((await bot.callTool('client_overview', stringifyValues(ownIds))).remna.user.id).toBe(
      healthy.panelUserId,
    );
    for (const otherId of [{ shm_user_id: noSquad.userId }, { remna_user_id: noSquad.panelUserId }])
      expect(await bot.expectToolError('client_overview', stringifyValues(otherId))).toBe(
        'client_overview failed (not_found): No such customer',
      );
  });
});

describe('a nested constructor key', () => {
  test.each([['text'], [{ constructor: { prototype: 1 } }], [[{ constructor: null }]]])(
    "with the value %j is stored in a server's settings, and undone",
    async (constructor) => {
      const hq = await connectWritable();
      const { server_id } = sandbox.shm.servers.listRows().find(({ name }) => name === 'Remnawave')!;
      const edit = await applyWrite(hq, 'server_edit', {
        action: 'update_server',
        server_id,
        settings: { constructor },
      });
      expect(edit.plan.diff).toEqual([{ path: 'settings.constructor', to: '(hidden)' }]);
      await undoWrite(hq, edit);
      const [written, restored] = hq.listWrites().map(({ body }) => JSON.parse(body).settings);
      expect([written.constructor, Object.hasOwn(restored, 'constructor')]).toEqual([constructor, false]);
    },
  );

  test('appears in a diff when it is added or removed', () => {
    const [absent, present] = [{ labels: {} }, { labels: { constructor: 'anna' } }];
    expect(computeDiff(absent, present)).toEqual([{ path: 'labels.constructor', to: 'anna' }]);
    expect(computeDiff(present, absent)).toEqual([{ path: 'labels.constructor', from: 'anna' }]);
  });

  test('is stored as a Hetzner label', async () => {
    const hq = await connectWritable();
    const id = await getFirstServerId(hq);
    await applyWrite(hq, 'hcloud_update_server', { id, body: { labels: { constructor: 'anna' } } });
    const { server } = await hq.callTool('hcloud_get_server', { id });
    expect(Object.entries(server.labels)).toEqual([['constructor', 'anna']]);
  });

  test.each([
    ['user_flags', { user_id: 2, fields: { constructor: 'x' } }, 'fields may hold only'],
    ['user_flags', { user_id: { constructor: 1 }, fields: { block: 1 } }, 'user_id must be'],
    ['client_resolve', { query: [{ constructor: {} }] }, 'query must be'],
  ])('in %s %j is invalid input', async (tool, args, message) => {
    expect(await (await connectWritable()).expectToolError(tool, args)).toMatch(
      new RegExp(`invalid_input.*${message}`),
    );
  });
});
