import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { Monitor } from '../../../src/features/monitoring/monitor.js';
import { connectHq } from '../../support/hq.js';
import { connectWithJobRunner, runJob } from '../../support/jobs.js';
import { Scenario } from '../../support/scenario/scenario.js';
import { useSandbox } from '../../support/systems.js';
import { applyWrite, createPlan, UNATTENDED } from '../../support/writes.js';
import { HOUR_MS, MINUTE_MS, startHealthySandbox, useManualClock } from '../monitoring/support.js';

const sandbox = useSandbox({ clients: 0 });

async function listEvents(hq, userId: number, type: string) {
  const { events } = await hq.callTool('client_timeline', { query: `#${userId}`, limit: 200 });
  return events.data.filter((event) => event.type === type);
}

test('the first page of every seeded client is ordered, complete and under 1,000 tokens, and pages join', async () => {
  const hq = await connectHq(sandbox.env);
  for (const { userId } of Object.values(sandbox.cases).filter(({ userId }) => userId)) {
    const result = await hq.callTool('client_timeline', { query: `#${userId}` });
    const times = result.events.data.map(({ at }) => at);
    expect([result.incomplete_sources, times]).toEqual([[], times.toSorted().toReversed()]);
    expect(encode(JSON.stringify(result)).length).toBeLessThan(1000);
  }
  const readPage = async (limit: number, offset: number) =>
    (await hq.callTool('client_timeline', { query: sandbox.cases.healthy.login, limit, offset })).events.data;
  expect([...(await readPage(2, 0)), ...(await readPage(198, 2))]).toEqual(await readPage(200, 0));
  for (const fullName of ['Twin Peaks', 'Twin Pines'])
    await new Scenario(sandbox.env).createClient({ fullName });
  expect(await hq.expectToolError('client_timeline', { query: 'Twin' })).toMatch(/#\d+, #\d+/);
  expect(await hq.expectToolError('client_timeline', { query: '#999999' })).toContain('target_not_found');
});

test("lists bulk writes, jobs and messages once, and neither plans nor another client's writes", async () => {
  const hq = await connectWithJobRunner({ ...sandbox.env, ...UNATTENDED });
  const scenario = new Scenario(sandbox.env);
  const { client, service, panelUser } = await scenario.createHealthyCustomer();
  const other = await scenario.createHealthyCustomer();
  const user_ids = [panelUser.id, other.panelUser.id];
  const { plan_id } = await applyWrite(hq, 'bulk_ops', {
    action: 'extend_expiration',
    user_ids,
    extend_days: 1,
  });
  const { job_id } = await runJob(
    hq,
    'service_grant_days',
    { days: 2 },
    { user_service_ids: [service.userServiceId] },
  );
  await applyWrite(hq, 'client_message', {
    shm_user_id: other.client.userId,
    kind: 'service',
    text: 'Hello',
  });
  await createPlan(hq, 'subscription_ops', { user_id: panelUser.id, action: 'disable' });

  const actions = await listEvents(hq, client.userId, 'operator_action');
  expect(actions.toSorted((a, b) => a.tool.localeCompare(b.tool))).toMatchObject([
    { tool: 'bulk_ops', action: 'extend_expiration', outcome: 'verified', plan_id },
    { tool: 'service_grant_days', outcome: 'verified', job_id },
  ]);
  expect(await listEvents(hq, client.userId, 'message')).toEqual([]);
  expect(await listEvents(hq, other.client.userId, 'message')).toMatchObject([
    { channel: 'telegram', outcome: 'sent' },
  ]);
});

test('names the sources that it could not read, and lists the others', async () => {
  const hq = await connectHq(sandbox.env);
  hq.remna.interceptor = async () => ({ status: 403, body: '{}' });
  const { incomplete_sources, events } = await hq.callTool('client_timeline', {
    query: `#${sandbox.cases.healthy.userId}`,
  });
  expect(incomplete_sources).toEqual(['devices', "operators' actions", 'outages']);
  expect(events.data.map(({ type }) => type)).toContain('payment');
});

test('lists an outage only for a client who used the node then or on the day before', async () => {
  const advanceTime = useManualClock();
  const { sandbox, findNode } = await startHealthySandbox();
  const scenario = new Scenario(sandbox.env);
  const hq = await connectHq(sandbox.env);
  async function createNodeUser(node: string, hoursAgo: number) {
    const { client, panelUser } = await scenario.createHealthyCustomer();
    sandbox.panel.usage.addUsage(panelUser.id, findNode(node).uuid, Date.now() - hoursAgo * HOUR_MS, 1000);
    return client.userId;
  }
  const userIds = [
    await createNodeUser('DE-1', 24),
    await createNodeUser('DE-1', 72),
    await createNodeUser('PL-1', 0),
  ];
  Object.assign(findNode('DE-1'), { condition: 'disconnected', lastStatusChange: Date.now() });
  for (let index = 0; index < 2; index++) {
    advanceTime(MINUTE_MS);
    await hq.app.get(Monitor).runCycle('light');
  }
  expect(await Promise.all(userIds.map((id) => listEvents(hq, id, 'outage')))).toMatchObject([
    [{ node: 'DE-1', until: null }],
    [],
    [],
  ]);
});
