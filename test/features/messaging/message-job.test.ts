import { omit, range } from 'es-toolkit';
import { CliProcess } from '../../support/cli.js';
import { connectHq } from '../../support/hq.js';
import { connectWithElicitation } from '../../support/approval-server.js';
import {
  connectWithJobRunner,
  planJob,
  runJob,
  runPlannedJob,
  startJobRunner,
  timeOutLeases,
  waitForJob,
} from '../../support/jobs.js';
import { generateTelegramId, generateUniqueName, Scenario } from '../../support/scenario/scenario.js';
import { useSandbox } from '../../support/systems.js';
import { waitUntil } from '../../support/wait-until.js';
import { applyWrite, UNATTENDED } from '../../support/writes.js';

const sandbox = useSandbox({ clients: 30 });
const getBot = () => sandbox.telegram.customerBot;
const listTexts = ({ telegramId }: any) =>
  getBot()
    .listMessagesTo(telegramId)
    .map(({ text }) => text);
const toFilter = (clients: any[]) => ({ shm_user_ids: clients.map(({ userId }) => userId) });

async function createClients(count: number) {
  const scenario = new Scenario(sandbox.env);
  const clients: any[] = [];
  for (const index of range(count))
    clients.push(
      await scenario.createClient({ telegramId: generateTelegramId(), fullName: `Client ${index}` }),
    );
  return clients;
}

test('an approved job sends each client their own text once, and counts every outcome', async () => {
  const { hq, messages } = await connectWithElicitation(
    { ...sandbox.env, HQ_MCP_MAX_BULK_USERS: '5' },
    { approve: true },
  );
  startJobRunner(hq);
  const scenario = new Scenario(sandbox.env);
  const [lost, blocked, deleted, optedOut, ...others] = await createClients(9);
  const email = `${generateUniqueName()}@example.com`;
  const members = [
    lost,
    blocked,
    deleted,
    optedOut,
    ...others,
    await scenario.createClient({ email }),
    await scenario.createClient(),
  ];
  getBot().chatStatuses.set(blocked.telegramId, 'blocked').set(deleted.telegramId, 'deactivated');
  await applyWrite(hq, 'client_opt_out', { shm_user_id: optedOut.userId });

  const args = { kind: 'promotional', text: '{name}, see sale.example' };
  const plan = await planJob(hq, 'client_message', args, toFilter(members));
  expect(plan).toMatchObject({
    effects: { message_sent: 9 },
    approval: { reason: expect.stringContaining('"sale.example"') },
    job: {
      steps: [{ included: 9, left_out: { opted_out: 1, unreachable: 1 } }],
      preview: { text: 'Client 0, see sale.example' },
    },
  });
  expect(members.flatMap(listTexts)).toEqual([]);

  getBot().faults.push({ method: 'sendMessage', chatId: lost.telegramId, type: 'drop_response' });
  const job = await runPlannedJob(hq, plan);
  expect(messages[0]).toContain(args.text);
  expect(job).toMatchObject({
    status: 'completed_with_errors',
    reasons: { applied: { sent: 6 }, skipped: { blocked: 1, unreachable: 1 }, unknown: { unknown: 1 } },
  });
  expect([lost, ...others].map(listTexts)).toEqual(
    [0, 4, 5, 6, 7, 8].map((index) => [`Client ${index}, see sale.example`]),
  );
  expect(sandbox.smtp.listMailsTo(email)).toMatchObject([
    { content: expect.stringContaining('List-Unsubscribe: <mailto:support@vpn.example') },
  ]);

  const repeat = await planJob(hq, 'client_message', { ...args, allow_duplicate: true }, toFilter(members));
  expect(repeat.job.steps[0].left_out).toMatchObject({ outcome_unsettled: 1 });
});

test("each member gets their own link, and a member with another client's account gets none", async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...UNATTENDED });
  const scenario = new Scenario(sandbox.env);
  const customers = await Promise.all(
    [{}, {}, { description: `US_ID: ${sandbox.cases.healthy.userId}` }].map((fields) =>
      scenario.createHealthyCustomer({}, fields),
    ),
  );
  const clients = customers.map(({ client }) => client);
  const job = await runJob(
    hq,
    'client_message',
    { kind: 'service', text: '{subscription_link}' },
    toFilter(clients),
  );
  expect(job.counts).toMatchObject({ applied: 2, left_out: 1 });
  expect(clients.map(listTexts)).toEqual([
    [customers[0].panelUser.subscriptionUrl],
    [customers[1].panelUser.subscriptionUrl],
    [],
  ]);
});

test('a job pauses while the mail server refuses its login, and sends each mail once when resumed', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...UNATTENDED });
  const scenario = new Scenario(sandbox.env);
  const clients = await Promise.all(
    range(4).map(() => scenario.createClient({ email: `${generateUniqueName()}@example.com` })),
  );
  const { password } = sandbox.smtp;
  Object.assign(sandbox.smtp, { password: 'changed' });
  const job = await runJob(hq, 'client_message', { kind: 'service', text: 'Hello' }, toFilter(clients));
  expect(job).toMatchObject({ status: 'paused', counts: { pending: 4 } });

  Object.assign(sandbox.smtp, { password });
  await hq.callTool('job_control', { job_id: job.job_id, action: 'resume' });
  expect((await waitForJob(hq, job)).status).toBe('completed');
  expect(clients.map(({ email }) => sandbox.smtp.listMailsTo(email!).length)).toEqual([1, 1, 1, 1]);
});

test('a client with two services gets the link of each, and a text about neither once', async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...UNATTENDED, HQ_MCP_MESSAGES_PER_CLIENT: '5' });
  const scenario = new Scenario(sandbox.env);
  const [{ client, tariff, panelUser }, other] = [
    await scenario.createHealthyCustomer(),
    await scenario.createHealthyCustomer(),
  ];
  await scenario.addPayment(client, tariff.cost);
  const secondAccount = await scenario.createPanelUser(await scenario.orderService(client, tariff));
  const filter = toFilter([client, other.client]);
  for (const text of ['{subscription_link}', 'Hello'])
    await runJob(hq, 'client_message', { kind: 'service', text }, filter);
  expect([client, other.client].map(listTexts)).toEqual([
    [panelUser.subscriptionUrl, secondAccount.subscriptionUrl, 'Hello'],
    [other.panelUser.subscriptionUrl, 'Hello'],
  ]);

  // Both services expire on the same day, so the second text would equal the first.
  const { reasons } = await runJob(hq, 'client_message', { kind: 'service', text: 'Until {expiry}' }, filter);
  expect(reasons).toEqual({ applied: { sent: 2 }, skipped: { duplicate: 1 } });
});

test('a process without a channel of the plan pauses the job, and skips nobody', async () => {
  const hq = await connectHq({ ...sandbox.env, ...UNATTENDED });
  const clients = await createClients(2);
  const { plan_id } = await planJob(hq, 'client_message', { kind: 'service', text: 'Hi' }, toFilter(clients));
  const started = await hq.callTool('ops_confirm', { plan_id });
  new CliProcess(['worker'], omit(hq.env, ['HQ_MCP_CUSTOMER_BOT_TOKEN']));
  expect(await waitForJob(hq, started)).toMatchObject({
    status: 'paused',
    reason: { message: expect.stringContaining('HQ_MCP_CUSTOMER_BOT_TOKEN') },
    counts: { pending: 2 },
  });
});

test('after SIGKILL no message is sent twice, and retry sends those that never left', async () => {
  const hq = await connectHq({ ...sandbox.env, ...UNATTENDED, HQ_MCP_UPSTREAM_CONCURRENCY: '2' });
  const clients = await createClients(5);
  const args = { kind: 'service', text: 'Once', allow_duplicate: true };
  const { plan_id } = await planJob(hq, 'client_message', args, toFilter(clients));
  const { job_id } = await hq.callTool('ops_confirm', { plan_id });
  // The worker then waits with its batch claimed, and at most two messages recorded as leaving.
  getBot().faults.push({
    method: 'sendMessage',
    chatId: clients[1].telegramId,
    type: 'rate_limit',
    retryAfterSeconds: 30,
  });
  const worker = new CliProcess(['worker'], hq.env);
  await waitUntil(() => getBot().faults.length === 0);
  worker.child.kill('SIGKILL');
  await worker.exited;
  await timeOutLeases(hq);
  startJobRunner(hq);
  expect((await waitForJob(hq, { job_id })).counts.unknown).toBeGreaterThan(2);

  const getRealTime = Date.now;
  using _clock = jest.spyOn(Date, 'now').mockImplementation(() => getRealTime() + 600_000);
  const { counts, items } = await waitForJob(
    hq,
    await hq.callTool('job_control', { job_id, action: 'retry' }),
  );
  expect([1, 2]).toContain(counts.unknown);
  const unknownIds = items.data.map(({ shm_user_id }) => shm_user_id);
  for (const client of clients)
    expect(unknownIds.includes(client.userId) ? [0, 1] : [1]).toContain(listTexts(client).length);
});
