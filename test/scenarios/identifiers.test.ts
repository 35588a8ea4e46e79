import { randomInt } from 'node:crypto';
import { connectHq, getWarningCodes, type Hq } from '../support/hq.js';
import { generatePhone, generateTelegramId, generateUniqueName } from '../support/scenario/unique.js';
import { SHM_VERSIONS, useSystems } from '../support/systems.js';

const listIds = (rows) => rows.map(({ user_id }) => user_id).toSorted((a, b) => a - b);

async function identifyClient(hq: Hq, query: string) {
  const { shm, degraded } = await hq.callTool('client_resolve', { query });
  const { client, candidates = [] } = await hq.callTool('client_diagnose', { query });
  expect(degraded).toEqual([]);
  return {
    query,
    resolved: listIds(shm.matches),
    diagnosed: client?.user_id,
    candidates: listIds(candidates),
  };
}

async function expectClient(hq: Hq, query: string, userId: number) {
  expect(await identifyClient(hq, query)).toEqual({
    query,
    resolved: [userId],
    diagnosed: userId,
    candidates: [],
  });
}

async function expectCandidates(hq: Hq, query: string, userIds: number[]) {
  expect(await identifyClient(hq, query)).toEqual({ query, resolved: userIds, candidates: userIds });
}

async function expectSearchMatches(hq: Hq, text: string, userIds: number[]) {
  const { matches, items } = await hq.callTool('client_search', { text });
  expect([text, listIds(matches), items]).toEqual([text, userIds, userIds.length]);
}

describe.each(SHM_VERSIONS)('identifiers on SHM %s', (shmVersion) => {
  const systems = useSystems({ shmVersion });

  test('all three tools find a client by each notation of a phone, a Telegram link and a labelled value', async () => {
    const [name, phone, telegramId] = [generateUniqueName(), generatePhone(), generateTelegramId()];
    const email = `${name}@example.com`;
    const details = { login: `${name}_login`, phone, email, telegramId, telegramName: `${name}_tg` };
    const { userId } = await systems.scenario.createClient(details);
    const national = phone.replace(/\D/g, '').slice(1);
    const hq = await connectHq(systems.env);

    for (const query of [
      phone,
      `8${national}`,
      `+7${national}`,
      national,
      `Тел.: 8 ${national}`,
      `t.me/+7${national}`,
      `t.me/${name}_tg?start=1`,
      `tg: @${name}_TG`,
      `ID: ${userId}`,
      `ID: ${telegramId}`,
      `Telegram ID ${telegramId}`,
      `email: ${email}`,
      `Логин: ${name}_login`,
    ]) {
      await expectClient(hq, query, userId);
      await expectSearchMatches(hq, query, [userId]);
    }
  });

  test('a phone that is stored with 8, or as the login, is found by its international notation', async () => {
    const [phone, loginPhone] = [generatePhone(), generatePhone()];
    const withPhone = await systems.scenario.createClient({ phone: `8${phone.replace(/\D/g, '').slice(1)}` });
    const withLogin = await systems.scenario.createClient({ login: loginPhone.replace(/\D/g, '') });
    const hq = await connectHq(systems.env);
    for (const [query, { userId }] of [
      [phone, withPhone],
      [loginPhone, withLogin],
    ] as const) {
      await expectClient(hq, query, userId);
      await expectSearchMatches(hq, query, [userId]);
    }
  });

  test('a name in any word order gives a candidate, and no diagnosis', async () => {
    const surname = `Петров${generateUniqueName()}`;
    const { userId } = await systems.scenario.createClient({ fullName: `Иван Сергеевич ${surname}` });
    await systems.scenario.createClient({ fullName: `Анна ${surname}` });
    const hq = await connectHq(systems.env);
    for (const query of [`${surname} Иван`, `${surname}, иван`, `ФИО: ${surname} Иван Сергеевич`]) {
      await expectCandidates(hq, query, [userId]);
      await expectSearchMatches(hq, query, [userId]);
    }
  });

  test('a short custom subscription id is found, alone and in a link, and is not disclosed', async () => {
    const shortUuid = `s${generateUniqueName().slice(-5)}`;
    const { service, panelUser } = await systems.scenario.createHealthyCustomer({}, { shortUuid });
    const hq = await connectHq(systems.env);
    const { subscriptionUrl } = panelUser;
    for (const query of [shortUuid, `sub: ${shortUuid}`, subscriptionUrl, `${subscriptionUrl}/json`]) {
      await expectClient(hq, query, service.userId);
      expect(JSON.stringify(await hq.callTool('client_resolve', { query }))).not.toContain(shortUuid);
    }
    await expectCandidates(hq, `https://sub.example.com/${shortUuid}/revoked`, []);
    const search = await hq.callTool('client_search', { text: `https://sub.example.com/${shortUuid}` });
    expect(getWarningCodes(search)).toEqual(['search_incomplete']);

    const namesake = await systems.scenario.createClient({ login: shortUuid });
    await expectCandidates(hq, shortUuid, [service.userId, namesake.userId]);
  });

  test('digits that identify two clients give both, until a label selects one', async () => {
    const { scenario } = systems;
    const phone = generatePhone();
    const digits = phone.replace(/\D/g, '').slice(1);
    const byPhone = await scenario.createClient({ phone });
    const byTelegram = await scenario.createClient({ telegramId: Number(digits) });
    const hq = await connectHq(systems.env);
    await expectCandidates(hq, digits, [byPhone.userId, byTelegram.userId]);
    await expectClient(hq, `phone: ${digits}`, byPhone.userId);
    await expectClient(hq, `ID: ${digits}`, byTelegram.userId);

    const byEqualId = await scenario.createClient({
      login: generateUniqueName(),
      telegramId: byPhone.userId,
    });
    await expectCandidates(hq, `ID: ${byPhone.userId}`, [byPhone.userId, byEqualId.userId]);
    await expectClient(hq, `#${byPhone.userId}`, byPhone.userId);
  });

  test("a value that only resembles a client's identifier does not select that client", async () => {
    const { scenario } = systems;
    const [digits, telegramId] = [randomInt(100_000_000, 999_999_999), randomInt(500_000_000, 509_999_999)];
    const login = generateUniqueName();
    const { userId } = await scenario.createClient({ login, phone: `+79${digits}`, telegramId });
    const hq = await connectHq(systems.env);
    for (const query of [`${digits}`, `+19${digits}`, `0${telegramId}`, `order: ${userId}`, `t.me/${login}`])
      expect([query, (await identifyClient(hq, query)).diagnosed]).toEqual([query, undefined]);
  });

  test("a bot finds its own customer's phone, and nothing for another's", async () => {
    const [ownPhone, otherPhone] = [generatePhone(), generatePhone()];
    const { userId } = await systems.scenario.createClient({ phone: ownPhone });
    await systems.scenario.createClient({ phone: otherPhone });
    const bot = await connectHq({
      ...systems.env,
      HQ_MCP_PROFILE: 'bot',
      HQ_MCP_BOT_CLIENT_ID: String(userId),
    });
    await expectClient(bot, ownPhone.replace('+7', '8'), userId);
    await expectSearchMatches(bot, ownPhone.replace('+7', '8'), [userId]);
    await expectCandidates(bot, otherPhone, []);
    await expectSearchMatches(bot, otherPhone, []);
  });
});
