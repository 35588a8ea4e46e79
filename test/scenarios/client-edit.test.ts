import { openHq, type Hq } from '../support/hq.js';
import { generateTelegramId, generateUniqueName } from '../support/scenario/scenario.js';
import { SHM_VERSIONS, useSandbox, useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED, undoWrite } from '../support/writes.js';

// The channels are simulated in a live run too.
const channels = useSandbox({ clients: 0 });

describe.each(SHM_VERSIONS)('client_edit on SHM %s', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 0 });
  let hq: Hq;
  beforeAll(async () => {
    const channelEnv = Object.entries(channels.env).filter(([name]) => name.startsWith('HQ_MCP_'));
    hq = await openHq({ ...systems.env, ...Object.fromEntries(channelEnv), ...UNATTENDED });
  });
  afterAll(() => hq.close());

  const editClient = ({ userId }, action: string, args = {}) =>
    applyWrite(hq, 'client_edit', { shm_user_id: userId, action, ...args });

  const readClientRow = ({ userId }) =>
    systems.scenario.requestShmRow('GET', '/admin/user', { query: { user_id: userId } });

  /** `names` are what SHM's sign-in and its bot look up: the accounts from version 3, and two columns before. */
  async function readSignIn(client) {
    const { login, login2, settings } = await readClientRow(client);
    const request = ['GET', '/admin/user/accounts', { query: { user_id: client.userId } }] as const;
    const hasAccounts = (await systems.scenario.requestShm(...request)).status === 200;
    const names = hasAccounts
      ? (await systems.scenario.requestShmRows(...request)).map(({ type, login }) =>
          type === 'telegram' ? `@${login}` : login,
        )
      : [login, login2].filter(Boolean);
    return {
      login,
      names: [...new Set<string>(names)].sort(),
      chatId: settings.telegram?.chat_id,
      email: settings.email,
      note: settings.note,
    };
  }

  async function createClient(details) {
    const client = await systems.scenario.createClient(details);
    const settings = { ...(await readClientRow(client)).settings, note: { text: 'Заметка', list: [1] } };
    await systems.scenario.requestShmRow('POST', '/admin/user', {
      body: { user_id: client.userId, settings },
    });
    return client;
  }

  test('rebinds Telegram, tells the old chat, keeps other settings, and is undone', async () => {
    const [oldId, newId] = [generateTelegramId(), generateTelegramId()];
    channels.telegram.customerBot.chatStatuses.set(oldId, 'member');
    const client = await createClient({ telegramId: oldId });
    const before = await readSignIn(client);
    const applied = await editClient(client, 'set_telegram', { value: ` @${newId}` });
    expect(await readSignIn(client)).toEqual({
      ...before,
      login: `@${newId}`,
      names: [`@${newId}`],
      chatId: newId,
    });
    expect(channels.telegram.customerBot.listMessagesTo(oldId)).toHaveLength(1);
    await undoWrite(hq, applied);
    expect(await readSignIn(client)).toEqual(before);
  });

  test('replaces an address that is the login, and refuses one that another client has', async () => {
    const [oldEmail, newEmail] = [1, 2].map(() => `${generateUniqueName()}@example.com`);
    const client = await createClient({ login: oldEmail, email: oldEmail });
    const other = await createClient({ email: `${generateUniqueName()}@example.com` });
    const before = await readSignIn(client);
    const args = { shm_user_id: client.userId, action: 'set_email', value: other.email };
    expect(await hq.expectToolError('client_edit', args)).toContain(`shm_user_id=${other.userId}`);
    const applied = await editClient(client, 'set_email', { value: newEmail.toUpperCase() });
    expect(await readSignIn(client)).toEqual({
      ...before,
      login: newEmail,
      names: [newEmail],
      email: before.email && newEmail,
    });
    await undoWrite(hq, applied);
    expect(await readSignIn(client)).toEqual(before);
  });

  test('a new login keeps the Telegram binding', async () => {
    const [telegramId, login] = [generateTelegramId(), generateUniqueName()];
    const client = await createClient({ telegramId });
    const before = await readSignIn(client);
    const applied = await editClient(client, 'set_login', { value: login });
    expect(await readSignIn(client)).toEqual({ ...before, login, names: [`@${telegramId}`, login] });
    await undoWrite(hq, applied);
    expect(await readSignIn(client)).toEqual(before);
  });

  test('a ban outlasts a payment and a repair, and an unban restores the client', async () => {
    const { scenario } = systems;
    const { client, service, tariff } = await scenario.createHealthyCustomer();
    const waitForWorker = () =>
      scenario.waitUntil('an empty queue', async () => {
        const query = { filter: { user_id: client.userId } };
        return (await scenario.requestShmRows('GET', '/admin/spool', { query })).length === 0;
      });
    await waitForWorker();
    await scenario.orderService(client, tariff);
    async function readAccess() {
      const rows = await scenario.requestShmRows('GET', '/admin/user/service', {
        query: { user_id: client.userId },
      });
      return {
        block: (await readClientRow(client)).block,
        services: rows.map(({ status, auto_bill }) => `${status} ${auto_bill}`).sort(),
        account: (await scenario.findServicePanelUser(service))!.status,
      };
    }
    await editClient(client, 'ban', { reason: 'Resells access' });
    await scenario.addPayment(client, tariff.cost);
    await waitForWorker();
    const repair = { bucket: 'statusMismatch', ids: [service.userServiceId] };
    expect(await hq.expectToolError('sync_repair', repair)).toContain('blocked');
    expect(await hq.callTool('client_diagnose', { query: client.login })).toMatchObject({
      verdict: 'client_blocked',
      next: [],
    });
    const banned = { block: 1, services: ['ACTIVE 0', 'NOT PAID 0'], account: 'DISABLED' };
    expect(await readAccess()).toEqual(banned);

    const unban = await editClient(client, 'unban');
    expect(await readAccess()).toEqual({ block: 0, services: ['ACTIVE 1', 'NOT PAID 1'], account: 'ACTIVE' });
    await undoWrite(hq, unban);
    expect(await readAccess()).toEqual(banned);
  });
});
