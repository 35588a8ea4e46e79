import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { MessageRepository } from '../../../src/features/messaging/sending/message.repository.js';
import { expectApprovalRequired } from '../../support/approval-assertions.js';
import { connectHq, type Hq, openHq } from '../../support/hq.js';
import { generateTelegramId, generateUniqueName, Scenario } from '../../support/scenario/scenario.js';
import { useSandbox } from '../../support/systems.js';
import { applyWrite, createPlan, RW, UNATTENDED, undoWrite } from '../../support/writes.js';

const sandbox = useSandbox({ clients: 30 });
let hq: Hq;
let scenario: Scenario;
beforeAll(async () => {
  scenario = new Scenario(sandbox.env);
  hq = await openHq({
    ...sandbox.env,
    ...RW,
    HQ_MCP_MAX_UNAPPROVED_RECIPIENTS: '1000',
    HQ_MCP_MESSAGE_DOMAINS: 'vpn.example',
  });
});
afterAll(() => hq.close());

const getBot = () => sandbox.telegram.customerBot;
const countDeliveries = () => getBot().messages.length + sandbox.smtp.mails.length;
const listTexts = ({ telegramId }: any) =>
  getBot()
    .listMessagesTo(telegramId)
    .map(({ text }) => text);
const toArgs = ({ userId }: any, text = 'Hello', rest = {}) => ({
  shm_user_id: userId,
  kind: 'service',
  text,
  ...rest,
});
const createClient = (details = {}) =>
  scenario.createClient({
    telegramId: generateTelegramId(),
    email: `${generateUniqueName()}@example.com`,
    ...details,
  });
const sendMessage = (args: object, outcome = 'verified') => applyWrite(hq, 'client_message', args, [outcome]);

async function expectRefusal(tool: string, args: object, expected: RegExp, server = hq) {
  const deliveryCount = countDeliveries();
  expect(await server.expectToolError(tool, args)).toMatch(expected);
  expect(countDeliveries()).toBe(deliveryCount);
}

describe('delivery', () => {
  test('a plan previews the message and sends nothing; its confirmation sends it once', async () => {
    const client = await createClient({ fullName: 'Anna' });
    const args = toArgs(client, 'Hello, {{ Name }}!\nYou have {balance}.');
    const { plan_id, after, effects } = await createPlan(hq, 'client_message', args);
    const text = 'Hello, Anna!\nYou have 0.';
    expect([after, effects, listTexts(client)]).toEqual([
      { channels: ['telegram', 'email'], subject: 'Hello, Anna!', text },
      { message_sent: 1 },
      [],
    ]);
    expect((await hq.callTool('ops_confirm', { plan_id })).result).toMatchObject({
      delivery: 'sent',
      channel: 'telegram',
    });
    await expectRefusal(
      'client_message',
      toArgs(client, 'hello,  {name}! You have {balance}.'),
      /allow_duplicate/,
    );
    expect([listTexts(client), sandbox.smtp.listMailsTo(client.email!)]).toEqual([[text], []]);
  });

  test('after a block, a service message goes by email and a promotional one does not', async () => {
    const client = await createClient();
    getBot().chatStatuses.set(client.telegramId!, 'blocked');
    const promotion = await sendMessage(toArgs(client, 'Sale', { kind: 'promotional' }), 'not_applied');
    expect([promotion.result.delivery, sandbox.smtp.listMailsTo(client.email!)]).toEqual(['blocked', []]);
    const { result } = await sendMessage(toArgs(client, 'Outage', { subject: 'News' }));
    expect(result).toMatchObject({ delivery: 'sent', channel: 'email', failures: [{ outcome: 'blocked' }] });
    expect(sandbox.smtp.listMailsTo(client.email!)).toMatchObject([
      { content: expect.stringMatching(/^Subject: News\r[^]*Outage/m) },
    ]);
    const records = await hq.app.get(MessageRepository).listByClientIds([client.userId], 0);
    expect(records.map(({ kind, channel, outcome }) => `${kind} ${channel} ${outcome}`).toSorted()).toEqual([
      'promotional telegram blocked',
      'service email sent',
      'service telegram blocked',
    ]);
  });

  test('an unknown message is not resent by any channel, even with allow_duplicate', async () => {
    const client = await createClient();
    getBot().faults.push({ method: 'sendMessage', type: 'drop_response' });
    await sendMessage(toArgs(client), 'unknown');
    await expectRefusal(
      'client_message',
      toArgs(client, 'HELLO', { allow_duplicate: true, subject: 'Again' }),
      /outcome_unsettled/,
    );
    expect([listTexts(client), sandbox.smtp.listMailsTo(client.email!)]).toEqual([['Hello'], []]);
    expect(JSON.stringify(await hq.callTool('ops_audit'))).toContain('may have been delivered by telegram');
  });

  test('a message that the channel refused can be sent again, and is not recorded', async () => {
    const client = await createClient({ telegramId: undefined });
    sandbox.smtp.faults.push('554 5.7.1 Rejected');
    const { result, verification } = await sendMessage(toArgs(client), 'not_applied');
    expect([result.delivery, verification.error]).toEqual(['not_sent', 'SMTP DATA: reply 554 5.7.1']);
    await sendMessage(toArgs(client));
    expect(await hq.app.get(MessageRepository).listByClientIds([client.userId], 0)).toHaveLength(1);
  });
});

describe('contacts', () => {
  test.each([
    {},
    { telegram: { chat_id: -100500 } },
    { telegram: { chat_id: '@channel' } },
    { email: 'a@example.com,b@example.com' },
  ])('a client with settings %j is unreachable', async (settings) => {
    const client = await scenario.createClient();
    sandbox.shm.clients.requireRow(client.userId).settings = settings as any;
    await expectRefusal('client_message', toArgs(client), /is unreachable/);
  });

  test('a contact that changes after the plan refuses it', async () => {
    const client = await createClient();
    const { plan_id } = await createPlan(hq, 'client_message', toArgs(client));
    sandbox.shm.clients.requireRow(client.userId).settings = { email: 'other@example.com' };
    await expectRefusal('ops_confirm', { plan_id }, /state_changed[^]*contacts/);
  });

  test('without a channel, the refusal names the variables', async () => {
    const server = await connectHq({
      ...sandbox.env,
      ...RW,
      HQ_MCP_CUSTOMER_BOT_TOKEN: undefined,
      HQ_MCP_SMTP_URL: undefined,
    });
    await expectRefusal('client_message', toArgs(sandbox.cases.healthy), /HQ_MCP_CUSTOMER_BOT_TOKEN/, server);
  });
});

describe('placeholders', () => {
  test('the subscription link reaches its owner, and no result or stored file', async () => {
    const { client, panelUser } = await scenario.createHealthyCustomer();
    const confirmation = await sendMessage(toArgs(client, 'New link: {subscription_link}'));
    expect(getBot().listMessagesTo(client.telegramId!)).toMatchObject([
      { text: `New link: ${panelUser.subscriptionUrl}`, link_preview_options: { is_disabled: true } },
    ]);
    const stored = readdirSync(hq.env.HQ_MCP_STATE_DIR!, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'))
      .join();
    expect(stored).toContain('New link: {subscription_link}');
    expect(stored + JSON.stringify(confirmation)).not.toContain(panelUser.shortUuid);
  });

  test("sends no link of another client's account or service", async () => {
    const { healthy } = sandbox.cases;
    const { client } = await scenario.createHealthyCustomer({}, { description: `US_ID: ${healthy.userId}` });
    const args = toArgs(client, '{subscription_link}');
    await expectRefusal('client_message', args, /owner of the panel account is not confirmed/);
    await expectRefusal(
      'client_message',
      { ...args, user_service_id: healthy.userServiceId },
      /has no service with/,
    );
  });

  test("a customer's name is neither a placeholder nor a link", async () => {
    const client = await createClient({
      fullName: '{subscription_link}\n$& evil.example @evil_bot Ann\u202E',
    });
    await sendMessage(toArgs(client, 'Hi {name}'));
    expect(listTexts(client)).toEqual(['Hi {subscription_link} $& Ann']);
  });

  test('a client with two services needs user_service_id', async () => {
    const { client, tariff, service } = await scenario.createPayingCustomer();
    const unpaid = await scenario.orderService(client, tariff);
    await expectRefusal('client_message', toArgs(client, '{expiry}'), /set user_service_id/);
    const serviceArgs = { user_service_id: unpaid.userServiceId };
    await expectRefusal('client_message', toArgs(client, '{expiry}', serviceArgs), /has no \{expiry\}/);
    await sendMessage(toArgs(client, '{shortfall}', serviceArgs));
    await sendMessage(toArgs(client, '{expiry}', { user_service_id: service.userServiceId }));
    expect(listTexts(client)).toEqual([String(tariff.cost), service.expire!.slice(0, 10)]);
  });

  test.each([
    [{ text: 'Hi {nmae}' }, /unknown placeholder \{nmae\}/],
    [{ text: 'Hi {name' }, /unmatched brace/],
    [{ text: 'https://vpn.example/?to={subscription_link}' }, /on each side/],
    [{ subject: '{subscription_link}' }, /subject cannot hold/],
    [{ text: '\u200B' }, /no visible character/],
    [{ group: [{ shm_user_id: 2 }] }, /invalid_input/],
    [{ shm_user_id: 999_999 }, /target_not_found/],
  ])('refuses %j', (args, expected) =>
    expectRefusal('client_message', { ...toArgs(sandbox.cases.healthy), ...args }, expected),
  );
});

describe('limits', () => {
  test('an outside link in the text or subject needs approval, and a name cannot complete one', async () => {
    const client = await createClient({ fullName: 'example' });
    for (const args of [{ text: 'See ev\u200Bil.example' }, { subject: 'evil.example' }])
      await expectApprovalRequired(hq, 'client_message', { ...toArgs(client), ...args }, /"evil\.example"/);
    await expectRefusal('client_message', toArgs(client, 'evil.{name}'), /forms a link/);
    await sendMessage(toArgs(client, 'See my.vpn.example'));
    expect(listTexts(client)).toEqual(['See my.vpn.example']);
  });

  test('the sixth recipient in 24 hours needs approval, even where its plan was made earlier', async () => {
    const server = await connectHq({ ...sandbox.env, ...RW });
    const [last, ...clients] = await Promise.all(range(6).map(() => createClient()));
    const { plan_id } = await createPlan(server, 'client_message', toArgs(last));
    for (const client of clients) await applyWrite(server, 'client_message', toArgs(client));
    await applyWrite(server, 'client_message', toArgs(clients[0], 'A recipient counts once'));
    await expectRefusal('ops_confirm', { plan_id }, /approval_required[^]*makes 6 in 24 hours/, server);
  });

  test('concurrent confirmations do not pass the daily limit of one client', async () => {
    const client = await createClient();
    const plans = await Promise.all(
      range(4).map((index) => createPlan(hq, 'client_message', toArgs(client, `Note ${index}`))),
    );
    const results = await Promise.all(plans.map(({ plan_id }) => hq.tryTool('ops_confirm', { plan_id })));
    expect(results.filter(({ isError }) => isError)).toMatchObject([
      { content: [{ text: expect.stringContaining('HQ_MCP_MESSAGES_PER_CLIENT is 3') }] },
    ]);
    expect(listTexts(client)).toHaveLength(3);
  });

  test('an opt-out stops promotional messages only, and lifting it needs approval', async () => {
    const client = await createClient();
    const promotion = toArgs(client, 'Sale', { kind: 'promotional' });
    const { plan_id } = await createPlan(hq, 'client_message', promotion);
    await applyWrite(hq, 'client_opt_out', { shm_user_id: client.userId });
    await expectRefusal('ops_confirm', { plan_id }, /opted out/);
    await sendMessage(toArgs(client));
    await expectApprovalRequired(
      hq,
      'client_opt_out',
      { shm_user_id: client.userId, opted_out: false },
      /lifts the opt-out/,
    );

    const unattended = await connectHq({ ...sandbox.env, ...UNATTENDED });
    await undoWrite(
      unattended,
      await applyWrite(unattended, 'client_opt_out', { shm_user_id: client.userId }),
    );
    await applyWrite(unattended, 'client_message', promotion);
    expect(listTexts(client)).toEqual(['Hello', 'Sale']);
  });
});
