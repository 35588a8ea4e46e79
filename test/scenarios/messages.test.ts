import { randomInt } from 'node:crypto';
import { openHq, type Hq } from '../support/hq.js';
import { SHM_VERSIONS, useSandbox, useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED } from '../support/writes.js';

// The channels are simulated in a live run too.
const channels = useSandbox({ clients: 0 });

describe.each(SHM_VERSIONS)('client_message on SHM %s', (shmVersion) => {
  const systems = useSystems({ shmVersion, clients: 30 });
  let hq: Hq;
  beforeAll(async () => {
    const channelEnv = Object.entries(channels.env).filter(([name]) => name.startsWith('HQ_MCP_'));
    hq = await openHq({ ...systems.env, ...Object.fromEntries(channelEnv), ...UNATTENDED });
  });
  afterAll(() => hq.close());

  test('fills every placeholder, and a payment of the shortfall leaves none', async () => {
    const { scenario } = systems;
    const telegramId = randomInt(8e9, 9e9);
    channels.telegram.customerBot.chatStatuses.set(telegramId, 'member');
    const client = await scenario.createClient({ telegramId, fullName: 'Анна Петрова' });
    await scenario.addPayment(client, 340.5);
    const ordered = await scenario.orderService(client, await scenario.createTariff({ cost: 300 }));
    const service = await scenario.waitForService(ordered, 'ACTIVE');
    const account = await scenario.createPanelUser(service);

    const text = '{name}: {expiry}, {balance}, {shortfall}\n{subscription_link}';
    const args = { shm_user_id: client.userId, kind: 'service', text };
    await applyWrite(hq, 'client_message', args);
    expect(channels.telegram.customerBot.listMessagesTo(telegramId)).toMatchObject([
      { text: `Анна Петрова: ${service.expire!.slice(0, 10)}, 40.50, 259.50\n${account.subscriptionUrl}` },
    ]);
    await scenario.addPayment(client, 259.5);
    expect(await hq.expectToolError('client_message', args)).toContain('{shortfall} would be 0');
  });
});
