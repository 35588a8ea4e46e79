import { inspect } from 'node:util';
import { SmtpClient } from '../../src/channels/smtp.client.js';
import { TelegramClient } from '../../src/channels/telegram.client.js';
import { serveOnLoopback } from '../../src/sandbox/loopback-server.js';
import { mailbox, messageDomains, smtpUrl } from '../../src/settings/channel-values.js';
import { registerCleanup } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';
import { waitUntil } from '../support/wait-until.js';

const sandbox = useSandbox({ clients: 0 });
const OPTIONS = { timeoutMs: 30_000 };
const USER_ID = 501;
const getFailure = (promise: Promise<unknown>) =>
  promise.then(
    () => undefined,
    (error) => error,
  );

async function findClosedOrigin() {
  const server = await serveOnLoopback(() => {});
  await server.close();
  return server.origin;
}

describe('Telegram', () => {
  function connectBot(apiBase = sandbox.env.HQ_MCP_TELEGRAM_API_BASE) {
    const bot = sandbox.telegram.createBot(`test_${sandbox.telegram.bots.length}_bot`);
    bot.chatStatuses.set(USER_ID, 'member');
    const client = new TelegramClient(bot.token, apiBase);
    registerCleanup({ close: () => client.closeConnections() });
    return { bot, client };
  }

  test.each([
    ['member', 'sent', 1],
    ['blocked', 'blocked', 0],
    ['deactivated', 'unreachable', 0],
    ['not_found', 'unreachable', 0],
  ] as const)('a chat with status %s gives %s after one request', async (status, outcome, messageCount) => {
    const { bot, client } = connectBot();
    bot.chatStatuses.set(USER_ID, status);
    expect(await client.sendMessage(USER_ID, '<b>Hi</b>', OPTIONS)).toMatchObject({ outcome });
    expect([bot.messages.length, bot.requestedMethods]).toEqual([messageCount, ['sendMessage']]);
  });

  test.each(['drop_response', 'bad_gateway'] as const)('%s is unknown, and is not resent', async (type) => {
    const { bot, client } = connectBot();
    bot.faults.push({ method: 'sendMessage', type });
    expect(await client.sendMessage(USER_ID, 'Hi', OPTIONS)).toMatchObject({ outcome: 'unknown' });
    expect(bot.requestedMethods).toEqual(['sendMessage']);
  });

  test('resends once retry_after has passed', async () => {
    const { bot, client } = connectBot();
    bot.faults.push({ method: 'sendMessage', type: 'rate_limit', retryAfterSeconds: 0.1 });
    expect(await client.sendMessage(USER_ID, 'Hi', OPTIONS)).toMatchObject({ outcome: 'sent' });
    expect([bot.messages.length, bot.requestedMethods.length]).toEqual([1, 2]);
  });

  test('a retry_after beyond the deadline fails, and stops requests to other chats too', async () => {
    const { bot, client } = connectBot();
    bot.faults.push({ method: 'sendMessage', type: 'rate_limit', retryAfterSeconds: 600 });
    for (const [chatId, disposition] of [
      [USER_ID, 'refused'],
      [502, 'not_sent'],
    ] as const)
      expect(await getFailure(client.sendMessage(chatId, 'Hi', OPTIONS))).toMatchObject({
        reason: 'rate_limited',
        disposition,
      });
    expect(bot.requestedMethods).toEqual(['sendMessage']);
  });

  test('a text that is too long is a refusal, not an unreachable recipient', async () => {
    const failure = await getFailure(connectBot().client.sendMessage(USER_ID, 'x'.repeat(4097), OPTIONS));
    expect(failure).toMatchObject({ disposition: 'refused', message: expect.stringContaining('too long') });
  });

  test('no failure holds the token', async () => {
    const echoServer = registerCleanup(
      await serveOnLoopback(({ url }, response) =>
        response.end(JSON.stringify({ ok: false, error_code: 404, description: `No route ${url}` })),
      ),
    );
    for (const [apiBase, disposition] of [
      [await findClosedOrigin(), 'not_sent'],
      [echoServer.origin, 'refused'],
    ]) {
      const { bot, client } = connectBot(apiBase);
      const failure = await getFailure(client.sendMessage(USER_ID, 'Hi', OPTIONS));
      expect(failure).toMatchObject({ disposition });
      expect(inspect(failure, { depth: null })).not.toContain(bot.token.split(':')[1]);
    }
  });

  test('a button press ends a long poll, and can be answered once', async () => {
    const { bot, client } = connectBot();
    const reply_markup = { inline_keyboard: [[{ text: 'Approve', callback_data: 'yes' }]] };
    const { messageId } = await client.sendMessage(USER_ID, 'Plan', { ...OPTIONS, reply_markup });
    const poll = client.callApi((api) => api.getUpdates({ timeout: 25 }), OPTIONS);
    await waitUntil(() => bot.events.listenerCount('wake') > 0);
    const queryId = bot.pressButton(USER_ID, bot.messages[0], 'Approve');
    const [update] = await poll;
    expect(update.callback_query).toMatchObject({ id: queryId, data: 'yes', from: { id: USER_ID } });

    const answerQuery = () => client.callApi((api) => api.answerCallbackQuery(queryId), OPTIONS);
    expect([await answerQuery(), (await getFailure(answerQuery())).reason]).toEqual([true, 'rejected']);
    await client.callApi((api) => api.editMessageText(USER_ID, messageId!, 'Approved'), OPTIONS);
    expect(bot.messages).toMatchObject([{ text: 'Approved', reply_markup: undefined }]);
    expect(await client.callApi((api) => api.getUpdates({ offset: update.update_id + 1 }), OPTIONS)).toEqual(
      [],
    );
  });
});

describe('SMTP', () => {
  const sendMail = (mail: object, url = sandbox.env.HQ_MCP_SMTP_URL) =>
    new SmtpClient(smtpUrl.parse(url), mailbox.parse('VPN <support@vpn.example>')).sendMail(
      { to: 'anna@example.com', subject: 'Hi', text: 'Text', ...mail },
      OPTIONS,
    );
  beforeEach(() => {
    sandbox.smtp.mails.length = 0;
    sandbox.smtp.recipientReplies.clear();
  });

  test('neither the subject nor the text adds a header, a recipient or a command', async () => {
    const mail = { subject: 'Hi\r\nBcc: eve@example.com', text: 'A\r\n.\r\nRCPT TO:<eve@example.com>\n.\nB' };
    expect(await sendMail(mail)).toEqual({ outcome: 'sent' });
    expect(sandbox.smtp.mails).toMatchObject([
      { from: 'support@vpn.example', recipients: ['anna@example.com'] },
    ]);
    expect(sandbox.smtp.mails[0].content).not.toMatch(/^Bcc:/m);
    expect(sandbox.smtp.mails[0].content).toMatch(/^B\r$/m);
  });

  test.each([
    'a@example.com\r\nBcc: e@example.com',
    'a@example.com,e@example.com',
    '"e@example.com"@example.com',
  ])('sends nothing to %j', async (to) => {
    expect([(await sendMail({ to })).outcome, sandbox.smtp.mails]).toEqual(['unreachable', []]);
  });

  test('a lost response is unknown, and is not resent', async () => {
    sandbox.smtp.faults.push('drop_response');
    expect([(await sendMail({})).outcome, sandbox.smtp.mails.length]).toEqual(['unknown', 1]);
  });

  test('a temporary refusal is retried, and a permanent one is reported without its text', async () => {
    sandbox.smtp.faults.push('451 4.3.0 Try later');
    expect([(await sendMail({})).outcome, sandbox.smtp.mails.length]).toEqual(['sent', 1]);
    sandbox.smtp.faults.push('554 5.7.1 Spam: https://sub.example/secret');
    expect(await getFailure(sendMail({}))).toMatchObject({
      disposition: 'refused',
      message: 'SMTP DATA: reply 554 5.7.1',
    });
  });

  test('an unknown mailbox is unreachable, and a refusal to relay is a failure of the channel', async () => {
    sandbox.smtp.recipientReplies.set('anna@example.com', '550 5.1.1 User unknown');
    expect(await sendMail({})).toMatchObject({ outcome: 'unreachable' });
    sandbox.smtp.recipientReplies.set('anna@example.com', '550 5.7.1 Relaying denied');
    expect(await getFailure(sendMail({}))).toMatchObject({ reason: 'rejected', disposition: 'refused' });
  });

  test('sends nothing where TLS is required and the server has none', async () => {
    const failure = await getFailure(sendMail({}, `${sandbox.env.HQ_MCP_SMTP_URL}?tls=on`));
    expect([failure.disposition, failure.failure.code, sandbox.smtp.mails]).toEqual(['not_sent', 'ETLS', []]);
  });
});

describe('settings', () => {
  test.each([
    [
      'smtps://a:example%40pass@Smtp.Example.com',
      { host: 'smtp.example.com', port: 465, tlsMode: 'implicit', credentials: { password: 'example@pass' } },
    ],
    ['smtp://smtp.example.com', { port: 587, tlsMode: 'starttls' }],
    ['smtp://relay.mail.svc:25', { tlsMode: 'starttls' }],
    ['smtp://relay.mail.svc:25?tls=off', { tlsMode: 'off' }],
    ['smtp://localhost:25', { tlsMode: 'off' }],
  ])('parses %s', (url, expected) => expect(smtpUrl.parse(url)).toMatchObject(expected));

  test.each([
    'smtp://smtp.example.com?tls=off',
    'smtp://smtp.example.com?sendmail=true',
    'smtp://a@smtp.example.com',
  ])('refuses %s', (url) => expect(smtpUrl.safeParse(url).success).toBe(false));

  test('normalises domains and Telegram names, and refuses a path or a bare suffix', () => {
    expect(messageDomains.parse('https://Example.com/, *.пример.рф t.me/My_Bot @my_bot')).toEqual([
      'example.com',
      'xn--e1afmkfd.xn--p1ai',
      '@my_bot',
    ]);
    expect(['github.com/me', 'com'].filter((text) => messageDomains.safeParse(text).success)).toEqual([]);
  });
});
