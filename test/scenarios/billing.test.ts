import { getWarningCodes, connectHq } from '../support/hq.js';
import { generateUniqueName, generateTelegramId } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';

const systems = useSystems();

test('client_search matches a substring, and finds a blocked client only with include_blocked', async () => {
  const name = generateUniqueName();
  const details = {
    email: `${name}.Mail+x@example.com`,
    fullName: `Пётр ${name}`,
    telegramId: generateTelegramId(),
    telegramName: `${name}_Tg`,
  };
  const { userId } = await systems.scenario.createClient({ ...details, blocked: true });
  const hq = await connectHq(systems.env);

  for (const text of [`${name}.mail+X`, `@${name}_tg`, `пётр ${name}`, String(details.telegramId)]) {
    const hidden = await hq.callTool('client_search', { text });
    expect([text, hidden.items, getWarningCodes(hidden)]).toEqual([text, 0, ['blocked_hidden']]);
    const { matches } = await hq.callTool('client_search', { text, include_blocked: true });
    expect(matches).toMatchObject([{ user_id: userId, blocked: true }]);
  }
  expect(await hq.callTool('client_search', { text: `${name}%`, include_blocked: true })).toMatchObject({
    items: 0,
  });
});

test("client_account_state returns the requested client's state", async () => {
  const email = `${generateUniqueName()}@example.com`;
  const { userId } = await systems.scenario.createClient({ email });
  const state = await (
    await connectHq(systems.env)
  ).callTool('client_account_state', { shm_user_id: userId });
  expect(state).toMatchObject({
    email: { address: email, verified: false, allAddresses: [email], matchesAdminRecord: true },
    otp: { enabled: false },
    fido: { count: 0 },
    signIn: { pwdLoginPossible: true },
    referrals: { total: 0 },
    degraded: [],
  });
});

test('an unpaid order is included in the amount due', async () => {
  const { scenario } = systems;
  const client = await scenario.createClient();
  const service = await scenario.orderService(client, await scenario.createTariff({ cost: 199.9 }));
  const hq = await connectHq(systems.env);
  const args = { shm_user_id: client.userId };

  expect(await hq.callTool('client_billing_view', args)).toMatchObject({
    forecast: { amountDue: 199.9, items: [{ userServiceId: service.userServiceId, expire: null }] },
    paysystems: { payableIncludingBlocked: 199.9 },
    autopay: { count: 0 },
    degraded: [],
  });
  expect((await hq.callTool('billing_ledger', args)).withdraws.unsettled).toEqual({
    rows: 1,
    gross_total: 199.9,
  });
});

test('the ledger reconciles after a bonus and a refund, but not after a direct balance edit', async () => {
  const { scenario } = systems;
  const client = await scenario.createClient();
  const user_id = client.userId;
  await scenario.addPayment(client, 100.1);
  await scenario.requestShmRow('PUT', '/admin/user/bonus', {
    body: { user_id, bonus: 40, comment: { msg: 'gift' } },
  });
  const service = await scenario.orderService(client, await scenario.createTariff({ cost: 100 }));
  const hq = await connectHq(systems.env);
  const readLedger = () => hq.callTool('billing_ledger', { shm_user_id: user_id });

  expect(await readLedger()).toMatchObject({
    balance: { computed: 40.1, delta: 0 },
    bonus: { computed: 0, delta: 0 },
  });
  await scenario.removeService(service);
  expect(await readLedger()).toMatchObject({
    balance: { delta: 0 },
    bonus: { computed: 40, delta: 0 },
    warnings: [],
  });
  await scenario.requestShmRow('POST', '/admin/user', { body: { user_id, balance: 500 } });
  expect(getWarningCodes(await readLedger())).toEqual(['balance_mismatch']);
});

test('prices follow the discount and the bonus, and the catalogue does not', async () => {
  const { scenario } = systems;
  const { userId: user_id } = await scenario.createClient();
  const name = generateUniqueName();
  const { service_id } = await scenario.requestShmRow('PUT', '/admin/service', {
    body: { name, category: name, cost: 799.9, period: 3, allow_to_order: 1 },
  });
  await scenario.requestShmRow('POST', '/admin/user', { body: { user_id, discount: 20 } });
  await scenario.requestShmRow('PUT', '/admin/user/bonus', { body: { user_id, bonus: 40 } });
  const hq = await connectHq(systems.env);

  const view = await hq.callTool('client_catalog_view', { shm_user_id: user_id, service_id });
  expect(view.offers).toContainEqual(
    expect.objectContaining({
      serviceId: service_id,
      cost: 799.9,
      costAfterDiscount: 639.92,
      clientPays: 599.92,
    }),
  );
  expect(view).toMatchObject({ service: { rows: [{ name }] }, degraded: [] });
  const readCatalogRows = async (args: object) =>
    (await hq.callTool('catalog_read', { limit: 500, ...args })).rows;
  expect(await readCatalogRows({})).toContainEqual(expect.objectContaining({ service_id, cost: 799.9 }));
  expect(await readCatalogRows({ section: 'categories' })).toContain(name);
  expect(await readCatalogRows({ section: 'services', limit: 2 })).toHaveLength(2);
  expect(await readCatalogRows({ section: 'events', limit: 1 })).toHaveLength(1);
  expect(await readCatalogRows({ section: 'children', service_id })).toEqual([]);
});

test('autopay is read from payments and from saved methods', async () => {
  const { scenario } = systems;
  const { userId: user_id } = await scenario.createClient();
  const hq = await connectHq(systems.env);
  const inspectAutopay = async () => {
    const { connected, verdict } = await hq.callTool('autopay_inspect', { shm_user_id: user_id });
    return [connected, verdict.signal];
  };
  const addPayment = (pay_system_id: string, comment: object) =>
    scenario.requestShmRow('PUT', '/admin/user/payment', {
      body: { user_id, money: 1, pay_system_id, comment },
    });

  expect(await inspectAutopay()).toEqual([false, 'no_autopay_rows']);
  await addPayment('platega_sub', { subscriptionId: 's1', status: 'CONFIRMED' });
  expect(await inspectAutopay()).toEqual([true, 'confirmed_subscription']);
  await addPayment('platega_sub', { subscription_id: 's1', status: 'CANCELED' });
  expect(await inspectAutopay()).toEqual([false, 'cancelled_subscription']);
  await addPayment('tribute', { order: 1 });
  expect(await inspectAutopay()).toEqual([null, 'pay_system_not_understood']);
  const settings = { pay_systems: { [generateUniqueName()]: { payment_id: 'EXAMPLE-card' } } };
  await scenario.requestShmRow('POST', '/admin/user', { body: { user_id, settings } });
  expect(await inspectAutopay()).toEqual([null, 'saved_method_inactive']);
});

test('a promo code is found by its text, by its owner, and with leading whitespace', async () => {
  const { scenario } = systems;
  const { userId: user_id } = await scenario.createClient();
  // SHM 3 ignores `code`, so SHM generates the text.
  const createPromoCode = (prefix: string, owner = 1): Promise<string> =>
    scenario.requestShmRow('PUT', '/admin/promo', {
      body: { user_id: owner, template_id: 'promo', settings: { reusable: 1, quantity: 5, prefix } },
    });
  const [own, padded] = [await createPromoCode('hq', user_id), await createPromoCode(' hq')];
  const hq = await connectHq(systems.env);

  expect((await hq.callTool('promo_read', { code: own.toUpperCase() })).codes).toMatchObject([
    { id: own, state: 'active', remaining: 5, redemptions: 0 },
  ]);
  expect((await hq.callTool('promo_read', { user_id })).codes).toMatchObject([
    { id: own, matchedBy: ['owner'] },
  ]);
  expect((await hq.callTool('promo_read', { user_id: 1, code: own })).codes).toMatchObject([
    { id: own, matchedBy: [] },
  ]);
  expect(getWarningCodes(await hq.callTool('promo_read', { code: padded }))).toEqual([
    'promo_code_matched_after_normalizing',
    'promo_id_has_whitespace',
  ]);
});
