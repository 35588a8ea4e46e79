import { expireCaches } from '../support/caches.js';
import { connectWithJobRunner, runJob } from '../support/jobs.js';
import { useSandbox } from '../support/systems.js';
import { Scenario } from '../support/scenario/scenario.js';
import { UNATTENDED } from '../support/writes.js';

const sandbox = useSandbox({ clients: 0 });

test('each member of a segment is sent their own code, once SHM can redeem codes', async () => {
  const { shm, telegram } = sandbox;
  const scenario = new Scenario(sandbox.env);
  const members: { userId: number; telegramId: number }[] = [];
  for (const telegramId of [8_100_000_001, 8_100_000_002]) {
    telegram.customerBot.chatStatuses.set(telegramId, 'member');
    members.push({ telegramId, userId: (await scenario.createClient({ telegramId })).userId });
  }
  shm.templates.set('win_back', { id: 'win_back', data: '{{ user.add_bonus(100) }}', settings: {} });
  const hq = await connectWithJobRunner({ ...sandbox.env, ...UNATTENDED });
  const filter = { shm_user_ids: members.map(({ userId }) => userId) };
  const message = { kind: 'promotional', text: 'Your code: {promo_code}' };
  const expectRefusal = async (reason: string) =>
    expect(
      await hq.expectToolError('client_message', { ...message, shm_user_id: members[0].userId }),
    ).toContain(reason);

  await expectRefusal('cannot redeem');
  shm.config.set('_shm', { ...shm.config.get('_shm'), cloud: { auth: 'EXAMPLE-auth' } });
  expireCaches(hq.app);
  await expectRefusal('no unused personal code');

  await runJob(hq, 'promo_edit', { action: 'create', template_id: 'win_back' }, filter);
  await runJob(hq, 'client_message', message, filter);
  for (const { userId, telegramId } of members) {
    const codes = shm.promos.findRows('user_id', userId);
    expect(codes).toHaveLength(1);
    expect(telegram.customerBot.listMessagesTo(telegramId)).toMatchObject([
      { text: `Your code: ${codes[0].id}` },
    ]);
  }
});
