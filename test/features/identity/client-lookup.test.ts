import type { SeededCase } from '../../../src/sandbox/seeded-cases.js';
import { getWarningCodes, connectHq } from '../../support/hq.js';
import { useSandbox } from '../../support/systems.js';

const IDENTIFIER_FORMATS: Record<string, (customer: Required<SeededCase>) => string | number> = {
  'an id': ({ userId }) => userId,
  'an id with a hash': ({ userId }) => `#${userId}`,
  'a login in capitals': ({ login }) => ` ${login.toUpperCase()}\r\n`,
  'an email in capitals': ({ email }) => email.toUpperCase(),
  'an email from a mail header': ({ email }) => `Anna <${email}>`,
  'a quoted email with an invisible character': ({ email }) => `«\u200b${email}»`,
  'a Telegram id': ({ telegramId }) => telegramId,
  'a Telegram id with @': ({ telegramId }) => `@${telegramId}`,
  'a Telegram name': ({ telegramName }) => `@${telegramName.toUpperCase()}`,
  'a Telegram link': ({ telegramName }) => `https://t.me/${telegramName}`,
  'a phone with 8': ({ phone }) => `8${phone.replace(/\D/g, '').slice(-10)}`,
  'a phone with punctuation': ({ phone }) =>
    phone
      .replace(/\D/g, '')
      .slice(-10)
      .replace(/(...)(...)(..)/, '+7 ($1) $2‑$3-'),
  'a panel name': ({ panelUsername }) => panelUsername,
  'a panel name in lower case': ({ panelUsername }) => panelUsername.toLowerCase(),
  'a subscription link': ({ subscriptionUrl }) => subscriptionUrl,
  'a link with a format': ({ subscriptionUrl }) => `${subscriptionUrl}/json?x=1`,
  "a link in an app's scheme": ({ subscriptionUrl }) =>
    `sing-box://import?url=${encodeURIComponent(subscriptionUrl)}`,
  "a link's id": ({ subscriptionUrl }) => subscriptionUrl.split('/').at(-1)!,
};

describe.each(['2.19.1', '3.0'] as const)('client_resolve on SHM %s', (shmVersion) => {
  const sandbox = useSandbox({ shmVersion });

  test.each(Object.entries(IDENTIFIER_FORMATS))('accepts %s', async (_, formatQuery) => {
    const customer = sandbox.cases.healthy as Required<SeededCase>;
    const result = await (
      await connectHq(sandbox.env)
    ).callTool('client_resolve', { query: formatQuery(customer) });
    expect(result).toMatchObject({
      identity: { schema: shmVersion === '3.0' ? 'accounts' : 'legacy' },
      shm: {
        count: 1,
        matches: [
          { user_id: customer.userId, email: customer.email, telegram_id: customer.telegramId, exact: true },
        ],
      },
      remna: {
        count: 1,
        matches: [
          { id: customer.panelUserId, user_service_id: customer.userServiceId, shm_user_id: customer.userId },
        ],
      },
      degraded: [],
    });
    expect(JSON.stringify(result)).not.toContain(customer.subscriptionUrl.split('/').at(-1));
  });

  test('finds a blocked client, and the owner of a panel name whose account is gone', async () => {
    const hq = await connectHq(sandbox.env);
    const { blockedClient, fakeSuccess } = sandbox.cases;
    expect((await hq.callTool('client_resolve', { query: blockedClient.login })).shm.matches).toMatchObject([
      { blocked: true },
    ]);
    expect(
      await hq.callTool('client_resolve', { query: `HQVPN_${fakeSuccess.userServiceId}` }),
    ).toMatchObject({
      shm: { matches: [{ user_id: fakeSuccess.userId }] },
      remna: { count: 0 },
    });
  });

  test.each(['%%%', '___', '{"-or":[{}]}', "x' OR 1=1 --", '.*@.*\\..*', '9'.repeat(40), 'a\\'])(
    '%s is treated as literal text',
    async (query) => {
      const result = await (await connectHq(sandbox.env)).callTool('client_resolve', { query });
      expect(result).toMatchObject({ shm: { count: 0 }, remna: { count: 0 }, degraded: [] });
    },
  );
});

describe('client_overview', () => {
  const sandbox = useSandbox();

  test('finds every panel account without remna_user_id', async () => {
    const hq = await connectHq(sandbox.env);
    for (const name of ['twoServices', 'duplicatePanelUser'] as const) {
      const { remna } = await hq.callTool('client_overview', { shm_user_id: sandbox.cases[name].userId });
      expect(remna.count).toBe(2);
      expect(new Set([remna.user.id, remna.others[0].user.id]).size).toBe(2);
    }
  });

  test('gives times with an offset, devices, and no credential', async () => {
    const result = await (
      await connectHq(sandbox.env)
    ).callTool('client_overview', { shm_user_id: sandbox.cases.healthy.userId, limit: 1 });
    expect(result.shm.payments).toMatchObject({
      limit: 1,
      data: [{ date: expect.stringMatching(/T\d\d:\d\d:\d\d\+03:00$/) }],
    });
    expect(result.remna).toMatchObject({
      devices: { checked: true, total: 1 },
      user: { subscriptionUrl: expect.stringMatching(/^https:[^*]+\*{8}$/) },
    });
    expect(JSON.stringify({ ...result, remna: result.remna.user })).not.toContain('EXAMPLE');
  });

  test('an unknown id is no such client, not an outage', async () => {
    const result = await (await connectHq(sandbox.env)).callTool('client_overview', { shm_user_id: 999_999 });
    expect([result.exists, result.degraded, getWarningCodes(result)]).toEqual([
      false,
      [],
      ['user_not_found'],
    ]);
  });

  test('warns when remna_user_id belongs to another client', async () => {
    const { healthy, noSquad } = sandbox.cases;
    const result = await (
      await connectHq(sandbox.env)
    ).callTool('client_overview', { shm_user_id: healthy.userId, remna_user_id: noSquad.panelUserId });
    expect([result.remna.user.id, getWarningCodes(result)]).toEqual([
      noSquad.panelUserId,
      ['panel_user_not_linked'],
    ]);
  });

  test("strips invisible characters from a customer's text", async () => {
    const { shm } = await (
      await connectHq(sandbox.env)
    ).callTool('client_overview', { shm_user_id: sandbox.cases.hostileText.userId });
    expect(shm.user.full_name).toMatch(/\p{L}{3}/u);
    expect(shm.user.full_name).not.toMatch(/(?![\n\r\t])[\p{Cc}\p{Cf}]/u);
  });
});
