import type { SeededCaseName } from '../../src/sandbox/seeded-cases.js';
import { buildClientRow } from '../../src/sandbox/shm/db/defaults.js';
import { getWarningCodes, connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox({ clients: 60 });
const sandboxV3 = useSandbox({ clients: 60, shmVersion: '3.0' });

const getClientId = (name: SeededCaseName) => sandbox.cases[name].userId!;
const callTool = async (tool: string, args: object = {}) =>
  (await connectHq(sandbox.env)).callTool(tool, args);
const callForCase = (tool: string, name: SeededCaseName, more = {}) =>
  callTool(tool, { shm_user_id: getClientId(name), ...more });
const connectBot = (name: SeededCaseName) =>
  connectHq({ ...sandbox.env, HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENT_ID: String(getClientId(name)) });
const addClient = (fields = {}) =>
  sandbox.shm.clients.insertRow({
    ...buildClientRow(`added${sandbox.shm.clients.listRows().length}`),
    ...fields,
  });

test.each([
  'client_account_state',
  'client_billing_view',
  'client_catalog_view',
  'billing_ledger',
  'autopay_inspect',
])('%s distinguishes an unknown client from an outage, and sends no further request', async (tool) => {
  const hq = await connectHq(sandbox.env);
  const result = await hq.callTool(tool, { shm_user_id: 999_999 });
  expect([result.exists, getWarningCodes(result), result.degraded]).toEqual([false, ['user_not_found'], []]);
  expect(hq.listRequests().filter(({ query }) => query.has('user_id'))).toEqual([]);
  expect(await hq.expectToolError(tool, { shm_user_id: 0 })).toMatch(/shm_user_id/);
});

describe('client_search', () => {
  test.each([
    ['2.19.1', sandbox],
    ['3.0', sandboxV3],
  ])('pages through the matches, and finds a blocked client on request, on %s', async (_, systems) => {
    const { env, cases } = systems;
    const hq = await connectHq(env);
    const all = await hq.callTool('client_search', { text: 'CUSTOMER1', limit: 200 });
    const second = await hq.callTool('client_search', { query: 'customer1', limit: 2, offset: 2 });
    expect(second).toMatchObject({
      items: all.matches.length,
      next_offset: 4,
      matches: all.matches.slice(2, 4),
    });

    const text = cases.blockedClient.email;
    expect(getWarningCodes(await hq.callTool('client_search', { text }))).toEqual(['blocked_hidden']);
    expect((await hq.callTool('client_search', { text, include_blocked: true })).matches).toMatchObject([
      { user_id: cases.blockedClient.userId, email: text, blocked: true },
    ]);
  });

  test('does not match inside secrets, and needs one text', async () => {
    const hq = await connectHq(sandbox.env);
    expect((await hq.callTool('client_search', { text: 'OTPSECRET' })).items).toBe(0);
    expect(await hq.expectToolError('client_search')).toMatch(/text is required/);
    expect(await hq.expectToolError('client_search', { text: 'a', query: 'b' })).toMatch(/differ/);
  });

  test('matches only its own customer for a customer-scoped bot, and counts nobody else', async () => {
    const bot = await connectBot('healthy');
    for (const args of [{}, { text: 'customer' }]) {
      expect(await bot.callTool('client_search', args)).toMatchObject({
        items: 1,
        matches: [{ user_id: getClientId('healthy') }],
        warnings: [],
      });
    }
  });
});

test('client_account_state shows second factors, or their lack', async () => {
  expect(await callForCase('client_account_state', 'quotaExhausted')).toMatchObject({
    otp: { enabled: true, verificationRequired: true, lastVerifiedAt: expect.stringMatching(/\+03:00$/) },
    fido: { count: 1, credentials: [{ name: 'iPhone' }] },
    signIn: { pwdLoginPossible: true, pwdSetByUser: null, otpEnabled: true },
    warnings: [{ code: 'email_unverified' }],
  });
  const bare = await callTool('client_account_state', { shm_user_id: addClient({ block: 1 }).user_id });
  expect(getWarningCodes(bare)).toEqual(['client_blocked', 'no_second_factor', 'email_absent']);
});

describe('client_billing_view', () => {
  test('reports what blocked services add to the forecast', async () => {
    const view = await callForCase('client_billing_view', 'blockedService');
    const { balance } = sandbox.shm.clients.requireRow(getClientId('blockedService'));
    expect([view.forecast.amountDue, view.paysystems.payableIncludingBlocked]).toEqual([0, 199 - balance]);
    expect(getWarningCodes(view)).toEqual([
      'forecast_window_is_empty',
      'payable_amount_differs_from_forecast',
    ]);
  });

  test('names a saved card without its value or the link that charges it', async () => {
    const view = await callForCase('client_billing_view', 'quotaExhausted');
    expect(view.autopay.recordedMethods).toEqual([
      { paysystem: 'yookassa', fieldsPresent: ['name', 'payment_id'], chargedByShm: true },
    ]);
    expect(view.paysystems.offered[0]).toMatchObject({
      label: 'Card 0000',
      action: 'payment',
      recurring: true,
    });
    expect(JSON.stringify(view)).not.toMatch(/EXAMPLE|action=/);
  });
});

test('client_catalog_view prices by discount and bonus, and notices a used trial', async () => {
  const trial = sandbox.shm.tariffs.listRows().find(({ config }) => config?.order_only_once)!;
  const { user_id } = sandbox.shm.billing.orderService(addClient(), trial);
  const { difference } = await callForCase('client_catalog_view', 'sharedPhoneB');
  expect(difference.pricedDifferently[0]).toMatchObject({
    cataloguePrice: 199,
    bonusApplied: 40,
    clientPays: 119.2,
  });

  const view = await callTool('client_catalog_view', { shm_user_id: user_id, service_id: 999 });
  expect(view.difference.onlyInCatalogue).toEqual([trial.service_id]);
  expect(getWarningCodes(view)).toEqual(['service_not_found', 'catalogue_differs_from_client_view']);
});

describe('billing_ledger', () => {
  test('finds a bonus without a row, and reconciles all history whatever is shown', async () => {
    const ledger = await callForCase('billing_ledger', 'sharedPhoneA', { to: '2001-01-01' });
    expect(ledger).toMatchObject({
      balance: { matches: true },
      bonus: { recorded: 25, computed: 0, delta: 25, matches: false },
      payments: { items: 0, rows: [] },
      warnings: [{ code: 'bonus_mismatch' }],
    });
    expect(ledger.payments.total).toBeGreaterThan(0);
  });

  test('reports no mismatch for a payment that arrives during the read', async () => {
    const client = addClient();
    const hq = await connectHq(sandbox.env);
    hq.shm.interceptSource('GET /admin/user/pay', (_, pass) => {
      sandbox.shm.ledger.recordPayment(client, {
        money: 5,
        pay_system_id: null,
        comment: null,
        uniq_key: null,
      });
      return pass();
    });
    const ledger = await hq.callTool('billing_ledger', { shm_user_id: client.user_id });
    expect([ledger.balance.matches, getWarningCodes(ledger)]).toEqual([null, ['reconciliation_incomplete']]);
  });
});

describe('autopay_inspect', () => {
  const createSubscriptionPayment = (id: string, status: string) => [
    'platega_sub',
    { SubscriptionId: id, status },
  ];
  const fee = ['manual', { kind: 'autopay_cancel_fee' }];

  test('reads the planted subscription and saved card', async () => {
    expect(await callForCase('autopay_inspect', 'legacyPrefix')).toMatchObject({
      connected: true,
      verdict: { subscription_id: 'sub-1001' },
      payment_method: 'SBP',
      next_charge_at: expect.stringMatching(/\+03:00$/),
    });
    expect(await callForCase('autopay_inspect', 'panelExpired')).toMatchObject({ connected: false });
    expect(await callForCase('autopay_inspect', 'quotaExhausted')).toMatchObject({
      connected: true,
      verdict: { signal: 'saved_method' },
    });
  });

  test.each<[string, boolean | null, any[], string[]]>([
    ['no_autopay_rows', false, [['manual', null]], []],
    ['pay_system_not_understood', null, [['stripe', null]], ['autopay_pay_system_not_understood']],
    [
      'unknown_status',
      null,
      [['stripe', { subscription_id: 'x', status: 'CONFIRMED' }]],
      ['autopay_status_unknown'],
    ],
    [
      'unknown_status',
      null,
      [createSubscriptionPayment('1', 'CONFIRMED'), createSubscriptionPayment('2', 'CANCELED')],
      ['autopay_status_unknown'],
    ],
    ['unreadable_comments', null, [['platega', { comment: '{"subscr' }]], ['autopay_comment_unreadable']],
    ['cancel_fee_charged', false, [createSubscriptionPayment('1', 'CONFIRMED'), fee], []],
    ['confirmed_subscription', true, [fee, createSubscriptionPayment('1', 'CONFIRMED')], []],
    [
      'confirmed_subscription',
      true,
      [createSubscriptionPayment('1', 'CONFIRMED'), createSubscriptionPayment('2', 'CONFIRMED')],
      ['autopay_multiple_live_subscriptions'],
    ],
  ])('%s is %s after %j', async (signal, connected, payments, codes) => {
    const client = addClient();
    for (const [pay_system_id, comment] of payments)
      sandbox.shm.ledger.recordPayment(client, { money: 1, pay_system_id, comment, uniq_key: null });
    const result = await callTool('autopay_inspect', { shm_user_id: client.user_id });
    expect([result.verdict.signal, result.connected, getWarningCodes(result)]).toEqual([
      signal,
      connected,
      codes,
    ]);
  });

  test("shows a bot the codes in a payment's comment, and none of its free text", async () => {
    const client = addClient();
    const note = 'asked by Anna Petrova';
    const recordPayment = (comment) =>
      sandbox.shm.ledger.recordPayment(client, {
        money: 1,
        pay_system_id: 'platega_sub',
        comment,
        uniq_key: null,
      });
    recordPayment({ subscription_id: 'a-1', status: note, payment_method: note });
    recordPayment({
      subscription_id: 'b-2',
      kind: `autopay_cancel_fee ${note}`,
      reason: note,
      charge_source: note,
    });
    expect((await callTool('autopay_inspect', { shm_user_id: client.user_id })).withholdings[0].reason).toBe(
      note,
    );
    const bot = await connectHq({
      ...sandbox.env,
      HQ_MCP_PROFILE: 'bot',
      HQ_MCP_BOT_CLIENT_ID: String(client.user_id),
    });
    const result = await bot.callTool('autopay_inspect');
    expect(result.withholdings).toMatchObject([{ subscription_id: 'b-2', kind: 'autopay_cancel_fee' }]);
    expect(JSON.stringify(result)).not.toContain('Anna');
  });

  test('returns connected=null when the saved methods cannot be read', async () => {
    const hq = await connectHq(sandbox.env);
    hq.shm.interceptSource('GET /user/autopayment', async () => ({ status: 200, body: '{"data":[]}' }));
    const result = await hq.callTool('autopay_inspect', { shm_user_id: getClientId('quotaExhausted') });
    expect(result).toMatchObject({
      connected: null,
      checked: false,
      degraded: [{ withheld: 'saved methods' }],
    });
  });
});

describe('promo_read', () => {
  test('gives each code its state, with a used single-use code as its own definition', async () => {
    const { codes, whitespaceIds } = await callTool('promo_read');
    expect(Object.fromEntries(codes.map(({ id, state, redemptions }) => [id, [state, redemptions]]))).toEqual(
      {
        WINTER: ['active', 2],
        FRIEND: ['active', 0],
        GIFT7K2M: ['used', 1],
        LAUNCH: ['exhausted', 0],
        SUMMER: ['expired', 0],
        ' SPRING': ['active', 0],
      },
    );
    expect(whitespaceIds).toEqual([' SPRING']);
  });

  test('counts no redemptions from a part of the rows', async () => {
    expect(await callTool('promo_read', { code: 'winter', limit: 1 })).toMatchObject({
      complete: false,
      codes: [{ id: 'WINTER', remaining: 98, redemptions: null, lastUsedAt: null }],
    });
    expect((await callTool('promo_read', { code: 'winter', offset: 3 })).codes).toMatchObject([
      { usedBy: null },
    ]);
  });

  test('distinguishes an unknown client from one without codes', async () => {
    expect(getWarningCodes(await callTool('promo_read', { user_id: 9_999_999 }))).toEqual(['user_not_found']);
  });

  test("shows a customer-scoped bot its customer's codes, or the bare state of one exact code", async () => {
    const bot = await connectBot('healthy');
    expect((await bot.callTool('promo_read')).codes).toMatchObject([
      {
        id: 'WINTER',
        matchedBy: ['redeemer'],
        usedBy: [getClientId('healthy')],
        redemptions: null,
        remaining: null,
      },
      { id: 'FRIEND', matchedBy: ['owner'], remaining: 5 },
    ]);
    expect((await bot.callTool('promo_read', { code: 'GIFT7K2M' })).codes).toMatchObject([
      { state: 'used', usedBy: [], lastUsedAt: null, redemptions: null },
    ]);
    for (const code of ['%', 'GIFT7K2_', 'SPRING']) {
      const result = await bot.callTool('promo_read', { code });
      expect([result.codes, result.whitespaceIds, getWarningCodes(result)]).toEqual([
        [],
        null,
        ['promo_code_not_found'],
      ]);
    }
  });
});

test('catalog_read pages the price list, lists parts, and finds a deleted tariff by id', async () => {
  const hq = await connectHq(sandbox.env);
  const family = sandbox.shm.tariffs.listRows().find(({ children }) => children)!;
  const retired = sandbox.shm.tariffs.insertRow({ ...family, deleted: 1 });
  const onSale = sandbox.shm.tariffs
    .listRows()
    .filter(({ allow_to_order, deleted }) => allow_to_order && !deleted);

  expect(await hq.callTool('catalog_read', { limit: 1, offset: 1, service_id: 2 })).toMatchObject({
    items: onSale.length,
    next_offset: 2,
    rows: [{ name: onSale[1].name }],
    warnings: [{ code: 'service_id_ignored' }],
  });
  expect(
    (await hq.callTool('catalog_read', { section: 'children', service_id: family.service_id })).rows,
  ).toMatchObject([{ name: 'Extra devices', qnt: 1 }]);
  expect(
    (await hq.callTool('catalog_read', { section: 'services', service_id: retired.service_id })).rows,
  ).toMatchObject([{ deleted: true }]);
  expect(await hq.expectToolError('catalog_read', { section: 'children' })).toMatch(/service_id is required/);
});

test('an invalid column fails only the reads that select it', async () => {
  const { user_id } = addClient({ discount: 'invalid' });
  const hq = await connectHq({ ...sandbox.env, HQ_MCP_MODE: 'rw' });

  expect(await hq.callTool('billing_ledger', { shm_user_id: user_id })).toMatchObject({
    exists: true,
    degraded: [],
  });
  expect(
    await hq.expectToolError('billing_adjust', { user_id, kind: 'bonus', amount: 1, comment: 'outage' }),
  ).toContain('discount');
});
