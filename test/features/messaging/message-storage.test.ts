import { connectHq } from '../../support/hq.js';
import { generateUniqueName, Scenario } from '../../support/scenario/scenario.js';
import { useSandbox } from '../../support/systems.js';
import { applyWrite, RW } from '../../support/writes.js';
import { describeEachDatabase } from '../../store/storage.js';

const sandbox = useSandbox({ clients: 0, shmVersion: '3.0' });

describeEachDatabase('messages on SHM 3', (createStore) => {
  test('only a verified address is mailed, within the opt-out and the daily limit', async () => {
    const hq = await connectHq({
      ...sandbox.env,
      ...RW,
      ...(await createStore()),
      HQ_MCP_MESSAGES_PER_CLIENT: '1',
    });
    const email = `${generateUniqueName()}@example.com`;
    const { userId: shm_user_id } = await new Scenario(sandbox.env).createClient({ email });
    const args = { shm_user_id, kind: 'service', text: 'Hello' };
    expect(await hq.expectToolError('client_message', args)).toContain('is unreachable');

    sandbox.shm.accounts.findRows('login', email)[0].settings = { email: { verified: 1 } };
    await applyWrite(hq, 'client_opt_out', { shm_user_id });
    expect(await hq.expectToolError('client_message', { ...args, kind: 'promotional' })).toContain(
      'opted out',
    );
    await applyWrite(hq, 'client_message', args);
    expect(await hq.expectToolError('client_message', { ...args, text: 'Again' })).toContain('cap_exceeded');
    expect(sandbox.smtp.listMailsTo(email)).toHaveLength(1);
  });
});
