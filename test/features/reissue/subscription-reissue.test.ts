import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectHq } from '../../support/hq.js';
import { connectWithJobRunner, planJob, runJob } from '../../support/jobs.js';
import { Scenario } from '../../support/scenario/scenario.js';
import { useSandbox } from '../../support/systems.js';
import { applyWrite, discardWrites, dropWriteResponses, RW, UNATTENDED } from '../../support/writes.js';

const sandbox = useSandbox({ clients: 0 });
const TOOL = 'subscription_reissue';
const TEXT = 'New link: {subscription_link}';
const connect = (env = {}) => connectHq({ ...sandbox.env, ...UNATTENDED, ...env });

async function createCustomer(details = {}) {
  const scenario = new Scenario(sandbox.env);
  const { client, service, panelUser } = await scenario.createHealthyCustomer(details);
  const args = { shm_user_id: client.userId, user_service_id: service.userServiceId, text: TEXT };
  async function readState() {
    const { shortUuid, subscriptionUrl } = (await scenario.findServicePanelUser(service))!;
    const rows = sandbox.shm.storage.listRows().filter(({ user_id }) => user_id === client.userId);
    const messages = sandbox.telegram.customerBot.listMessagesTo(client.telegramId!);
    return {
      isRevoked: shortUuid !== panelUser.shortUuid,
      isStored: JSON.stringify(rows).includes(shortUuid),
      messages: messages.map(({ text }) => text.replace(subscriptionUrl, 'CURRENT')),
    };
  }
  return { client, service, args, readState, scenario };
}

const UNCHANGED = { isRevoked: false, isStored: true, messages: [] };
const REISSUED = { isRevoked: true, isStored: true, messages: ['New link: CURRENT'] };

test('one plan revokes, relinks and delivers, and the new link is in no result and not in the journal', async () => {
  const hq = await connect();
  const { args, readState, scenario, service } = await createCustomer();
  const applied = await applyWrite(hq, TOOL, args);
  expect(await readState()).toEqual(REISSUED);
  const { shortUuid } = (await scenario.findServicePanelUser(service))!;
  const journal = readFileSync(join(hq.env.HQ_MCP_STATE_DIR!, 'audit.jsonl'), 'utf8');
  expect(journal).toContain(applied.plan_id);
  expect(JSON.stringify([applied, await hq.callTool('ops_audit'), journal])).not.toContain(shortUuid);
});

test('nothing is revoked for an unreachable client, a text without the link, a denied step or an unapproved plan', async () => {
  const hq = await connect();
  const unreachable = await createCustomer({
    telegramId: undefined,
    telegramName: undefined,
    email: undefined,
  });
  expect(await hq.expectToolError(TOOL, unreachable.args)).toContain('is unreachable');
  const { args, readState } = await createCustomer();
  expect(await hq.expectToolError(TOOL, { ...args, text: 'Hello' })).toContain('{subscription_link}');
  expect(await hq.expectToolError(TOOL, { ...args, shm_user_id: sandbox.cases.healthy.userId })).toContain(
    'has no service',
  );
  const restricted = await connect({ HQ_MCP_DENY_TOOLS: 'client_message' });
  expect(await restricted.expectToolError(TOOL, args)).toContain('client_message');
  const attended = await connectHq({ ...sandbox.env, ...RW });
  const { plan_id } = await attended.callTool(TOOL, args);
  expect(await attended.expectToolError('ops_confirm', { plan_id })).toContain('approval_required');
  expect(await readState()).toEqual(UNCHANGED);
});

test('a revoke that the panel ignores sends nothing, and one whose response is lost is completed', async () => {
  const hq = await connect();
  const { args, readState } = await createCustomer();
  discardWrites({ taps: [hq.remna] }, 200);
  await applyWrite(hq, TOOL, args, ['not_applied']);
  expect(await readState()).toEqual(UNCHANGED);
  dropWriteResponses({ taps: [hq.remna] });
  await applyWrite(hq, TOOL, args);
  expect(await readState()).toEqual(REISSUED);
});

test('failed later steps are reported with the calls that finish them', async () => {
  const hq = await connect();
  const { client, args, readState } = await createCustomer({ email: undefined });
  const { chatStatuses } = sandbox.telegram.customerBot;
  chatStatuses.set(client.telegramId!, 'blocked');
  discardWrites({ taps: [hq.shm] }, 400, '{"status":400,"error":"Refused"}');
  const { next } = await applyWrite(hq, TOOL, args, ['partial']);
  expect(await readState()).toEqual({ isRevoked: true, isStored: false, messages: [] });
  expect((await hq.callTool(TOOL, { ...args, allow_duplicate: true })).sideEffects[0]).toContain(
    'may be unreachable',
  );

  chatStatuses.set(client.telegramId!, 'member');
  hq.shm.interceptor = undefined;
  for (const call of next) await applyWrite(hq, call.tool, call.arguments);
  expect(await readState()).toEqual(REISSUED);
});

test('a job gives each member their own new link, and leaves out the unreachable', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...UNATTENDED });
  const customers = [
    await createCustomer(),
    await createCustomer(),
    await createCustomer({ telegramId: undefined, telegramName: undefined, email: undefined }),
  ];
  const job = await runJob(
    hq,
    TOOL,
    { text: TEXT },
    { shm_user_ids: customers.map(({ client }) => client.userId) },
  );
  expect(job).toMatchObject({ counts: { applied: 2 }, reasons: { left_out: { unreachable: 1 } } });
  const repeat = planJob(hq, TOOL, { text: TEXT }, { shm_user_ids: [customers[0].client.userId] });
  await expect(repeat).rejects.toThrow('duplicate: 1');
  expect(await Promise.all(customers.map(({ readState }) => readState()))).toEqual([
    REISSUED,
    REISSUED,
    UNCHANGED,
  ]);
});
