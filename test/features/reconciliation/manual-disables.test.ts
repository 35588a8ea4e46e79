import { randomUUID } from 'node:crypto';
import { createApplicationContext } from '../../../src/cli/application-context.js';
import { connectInMemory } from '../../../src/mcp/in-memory-client.js';
import { LegacyServerFactory } from '../../../src/mcp/legacy-server.factory.js';
import { McpModule } from '../../../src/mcp/mcp.module.js';
import { type Sandbox, startSandbox } from '../../../src/sandbox/sandbox.js';
import { Settings } from '../../../src/settings/settings.js';
import { JournalStore } from '../../../src/store/journal-store.js';
import { Store } from '../../../src/store/store.js';
import { createProcessCaller } from '../../../src/toolkit/caller.js';
import { registerCleanup, connectHq, type Hq } from '../../support/hq.js';
import { applyWrite, UNATTENDED, undoWrite } from '../../support/writes.js';

let sandbox: Sandbox;
let hq: Hq;
let accountId: number;
let repair: { bucket: string; ids: number[] };
beforeEach(async () => {
  sandbox = registerCleanup(await startSandbox({ clients: 100 }));
  hq = await connectHq({ ...sandbox.env, ...UNATTENDED });
  accountId = sandbox.cases.healthy.panelUserId!;
  repair = { bucket: 'statusMismatch', ids: [sandbox.cases.healthy.userServiceId!] };
});

const disableAccount = () => applyWrite(hq, 'subscription_ops', { action: 'disable', user_id: accountId });
const disableInBulk = () =>
  applyWrite(hq, 'bulk_ops', { action: 'update', user_ids: [accountId], set_status: 'DISABLED' });
const expectExcluded = async () =>
  expect(await hq.expectToolError('sync_repair', repair)).toContain('disabled on purpose');

async function deleteAttempt(planId: string) {
  const database = await hq.app.get(Store).getDatabase();
  await database.deleteFrom('hq_attempts').where('plan_id', '=', planId).execute();
}

test('another instance excludes the account after the attempt has left the daily window', async () => {
  await disableAccount();
  await (await hq.app.get(Store).getDatabase()).updateTable('hq_attempts').set('counted_until', 1).execute();
  const settings = Settings.parseEnvironment(hq.env);
  const app = registerCleanup(await createApplicationContext(settings, McpModule));
  const client = registerCleanup(
    await connectInMemory(app.get(LegacyServerFactory).createServer(createProcessCaller(settings, 'stdio'))),
  );
  expect(JSON.stringify(await client.callTool({ name: 'sync_repair', arguments: repair }))).toContain(
    'disabled on purpose',
  );
});

test('a disable outlives its attempt', async () => {
  const { plan_id } = await disableInBulk();
  await hq.callTool('sync_audit');
  await deleteAttempt(plan_id);
  // As after an upgrade, when nothing has been derived yet.
  await (await hq.app.get(Store).getDatabase()).deleteFrom('hq_sync_cursors').execute();
  await expectExcluded();
});

test.each([disableAccount, disableInBulk])(
  'a disable that only an old journal record shows counts (%#)',
  async (write) => {
    const { plan_id } = await write();
    await deleteAttempt(plan_id);
    // As after an upgrade, when nothing has been derived yet.
    await (await hq.app.get(Store).getDatabase()).deleteFrom('hq_sync_cursors').execute();
    const journal = hq.app.get(JournalStore);
    const { records } = await journal.searchRecords<any>({ plan_id, limit: 10 });
    const applying = records.find(({ outcome }) => outcome === 'applying');
    await journal.appendRecord({ ...applying, id: randomUUID(), at: '2020-01-01T00:00:00.000Z' });
    await expectExcluded();
  },
);

test.each<[string, (disabled: any) => Promise<unknown>]>([
  ['subscription_ops', () => applyWrite(hq, 'subscription_ops', { action: 'enable', user_id: accountId })],
  ['ops_undo', (disabled) => undoWrite(hq, disabled)],
  [
    'the panel, as sync_audit sees',
    () => {
      sandbox.panel.enableUser(accountId);
      return hq.callTool('sync_audit');
    },
  ],
])('the exclusion ends when the account is enabled by %s', async (_, enable) => {
  const disabled = await disableAccount();
  await expectExcluded();
  await enable(disabled);
  sandbox.panel.disableUser(accountId);
  await applyWrite(hq, 'sync_repair', repair);
  expect(sandbox.panel.requireUser(accountId).status).toBe('ACTIVE');
});

test("sync_repair's own disabling is reversed once the service runs again", async () => {
  const { userServiceId, panelUserId } = sandbox.cases.freeRider;
  await applyWrite(hq, 'sync_repair', { bucket: 'activeButUnpaid', ids: [userServiceId] });
  sandbox.shm.services.updateRow(sandbox.shm.services.requireRow(userServiceId), { status: 'ACTIVE' });
  await applyWrite(hq, 'sync_repair', { bucket: 'statusMismatch', ids: [userServiceId] });
  expect(sandbox.panel.requireUser(panelUserId!).status).toBe('ACTIVE');
});
