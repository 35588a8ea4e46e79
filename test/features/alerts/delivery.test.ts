import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { createApplicationContext } from '../../../src/cli/application-context.js';
import { AlertDispatcher } from '../../../src/features/alerts/alert-dispatcher.js';
import { formatAlerts } from '../../../src/features/alerts/telegram/alert-text.js';
import { Monitor } from '../../../src/features/monitoring/monitor.js';
import { BackgroundTasks } from '../../../src/jobs/schedules/background-tasks.js';
import { Settings } from '../../../src/settings/settings.js';
import { describeEachDatabase } from '../../store/storage.js';
import { CliProcess, runCliInProcess } from '../../support/cli.js';
import { connectHq, type Env, type Hq, registerCleanup } from '../../support/hq.js';
import { createOperatorBot, OPERATOR_ID } from '../../support/operator-bot.js';
import { waitUntil } from '../../support/wait-until.js';
import { RW } from '../../support/writes.js';
import {
  getPanelEnv,
  HOUR_MS,
  listIncidents,
  MINUTE_MS,
  startHealthySandbox,
  useManualClock,
} from '../monitoring/support.js';

const SECRET = `whsec_${Buffer.from('example-alert-webhook-secret').toString('base64')}`;

/** Responds with each of `statuses` in turn, and then with 204. */
async function startReceiver() {
  const requests: { url?: string; id: unknown; event: any }[] = [];
  const statuses: number[] = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const headers = request.headers as Record<string, string>;
    if (body)
      requests.push({ url: request.url, id: headers['webhook-id'], event: verifyEvent(body, headers) });
    response.writeHead((body && statuses.shift()) || 204, { location: '/elsewhere' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  registerCleanup({ close: () => server.close().closeAllConnections() });
  const url = `http://127.0.0.1:${(server.address() as any).port}/hooks/example-path?key=1`;
  return { requests, statuses, env: { HQ_MCP_ALERT_WEBHOOK_URL: url, HQ_MCP_ALERT_WEBHOOK_SECRET: SECRET } };
}

/** The manual clock may be far from `new Date()`, which `Webhook.verify` would refuse. */
function verifyEvent(body: string, headers: Record<string, string>) {
  const sentAt = new Date(Number(headers['webhook-timestamp']) * 1000);
  const isSigned =
    new Webhook(SECRET).sign(headers['webhook-id'], sentAt, body) === headers['webhook-signature'];
  return isSigned ? JSON.parse(body) : undefined;
}

/** Another process of the installation of `hq`. */
async function startReplica(hq: Hq) {
  return registerCleanup(await createApplicationContext(Settings.parseEnvironment(hq.env)));
}

async function startAlerts(env: Env = {}) {
  const advanceTime = useManualClock(new Date().setUTCHours(12, 0, 0, 0));
  const { sandbox, findNode } = await startHealthySandbox();
  const operator = createOperatorBot(sandbox);
  const receiver = await startReceiver();
  const channels = { ...operator.env, ...receiver.env, HQ_MCP_MONITOR: 'false', LOG_LEVEL: 'silent' };
  const hq = await connectHq({ ...getPanelEnv(sandbox), ...channels, ...env });
  return {
    ...operator,
    receiver,
    hq,
    findNode,
    advanceTime,
    flushAlerts: () => hq.app.get(AlertDispatcher).flushAlerts(),
    listEventTypes: () => receiver.requests.map(({ event }) => event?.type),
    /** Runs the two cycles that open or resolve an incident. */
    setCondition: async (condition: string, ...nodeNames: string[]) => {
      for (const name of nodeNames) Object.assign(findNode(name), { condition, usersOnline: 57 });
      for (let index = 0; index < 2; index++) {
        advanceTime(MINUTE_MS);
        await hq.app.get(Monitor).runCycle('light');
      }
    },
  };
}

test('in ro, two replicas send what an earlier process enqueued, once and as one message', async () => {
  const { hq, bot, setCondition, waitForMessage, receiver, listEventTypes } = await startAlerts();
  await setCondition('disconnected', 'TR-1', 'PL-1');
  const incidents = await listIncidents(hq);
  const replicas = [await startReplica(hq), await startReplica(hq)];
  for (const replica of replicas) replica.get(BackgroundTasks).startTasks('worker');
  await waitForMessage('node "TR-1"', 'node "PL-1"');
  await waitUntil(() => receiver.requests.length >= incidents.length);
  await Promise.all(replicas.map((replica) => replica.get(BackgroundTasks).stopTasks()));

  expect(bot.requestedMethods).toEqual(['sendMessage']);
  expect(listEventTypes()).toEqual(incidents.map(() => 'incident.opened'));
  expect(new Set(receiver.requests.map(({ event }) => event.data.incident_id))).toEqual(
    new Set(incidents.map(({ incident_id }) => incident_id)),
  );
});

test('a failing webhook is retried in order with the same id, follows no redirect, and does not delay Telegram', async () => {
  const { hq, setCondition, flushAlerts, advanceTime, receiver, listTexts, listEventTypes } =
    await startAlerts();
  receiver.statuses.push(307, 503);
  await setCondition('disconnected', 'TR-1');
  await flushAlerts();
  await flushAlerts();
  expect([listTexts().length, receiver.requests.length]).toEqual([1, 1]);
  const { stdout } = await runCliInProcess(['doctor'], hq.env);
  expect(stdout).toMatch(
    /ok +Operator bot[^]*ok +Alert webhook[^]*problem +Alerts: \d undelivered to webhook: .*HTTP 307/,
  );
  expect(stdout).not.toContain('example-path');

  await setCondition('connected', 'TR-1');
  await flushAlerts();
  advanceTime(MINUTE_MS);
  await flushAlerts();
  const [first, ...others] = receiver.requests;
  expect(others.slice(0, 2)).toEqual([first, first]);
  expect(first.url).toBe('/hooks/example-path?key=1');
  expect(listEventTypes().join()).toMatch(/^(incident.opened,)+(incident.resolved,?)+$/);
  expect(listTexts()).toEqual([
    expect.stringContaining('Critical: node "TR-1"'),
    expect.stringContaining('Resolved: node "TR-1"'),
  ]);
});

test('a blocked bot does not delay the webhook, nor a refused event the next one', async () => {
  const { hq, bot, setCondition, flushAlerts, advanceTime, receiver, listTexts } = await startAlerts();
  bot.chatStatuses.set(OPERATOR_ID, 'blocked');
  receiver.statuses.push(400);
  await setCondition('disconnected', 'TR-1', 'PL-1');
  await flushAlerts();
  await flushAlerts();
  const incidentCount = (await listIncidents(hq)).length;
  expect([new Set(receiver.requests.map(({ id }) => id)).size, listTexts()]).toEqual([incidentCount, []]);
  expect((await runCliInProcess(['doctor'], hq.env)).stdout).toContain(`cannot reach chat_id=${OPERATOR_ID}`);

  bot.chatStatuses.set(OPERATOR_ID, 'member');
  advanceTime(MINUTE_MS);
  await flushAlerts();
  expect(receiver.requests.slice(incidentCount)).toEqual([receiver.requests[0]]);
  expect(listTexts()).toHaveLength(1);
});

test('a silenced incident is left out of alerts, and of the summary that is sent once a day', async () => {
  const { hq, setCondition, flushAlerts, advanceTime, listTexts, listEventTypes } = await startAlerts({
    ...RW,
    HQ_MCP_ALERT_SUMMARY_TIME: '22:00 asia/tokyo',
  });
  await setCondition('disconnected', 'TR-1');
  await flushAlerts();
  for (const { incident_id } of await listIncidents(hq))
    await hq.callTool('incident_update', { incident_id, action: 'silence', hours: 4 });
  const [messageCount, eventCount] = [listTexts().length, listEventTypes().length];
  advanceTime(HOUR_MS);
  await flushAlerts();
  await setCondition('connected', 'TR-1');
  await (await startReplica(hq)).get(AlertDispatcher).flushAlerts();
  expect(await listIncidents(hq)).toEqual([]);
  expect(listEventTypes().slice(eventCount)).toEqual(['summary.daily']);
  expect(listTexts().slice(messageCount)).toEqual([expect.stringMatching(/^Daily summary: (?![^]*TR-1)/)]);
});

describeEachDatabase('plans', (createStore) => {
  test("a one-shot call announces its plan, and one of two later processes takes the button's press", async () => {
    const { hq, bot, findNode, receiver, waitForMessage, pressButton } = await startAlerts({
      ...RW,
      ...(await createStore()),
    });
    const args = JSON.stringify({ uuid: findNode('PL-1').uuid, action: 'disable' });
    const { plan_id } = JSON.parse((await runCliInProcess(['call', 'node_manage', args], hq.env)).stdout);
    expect(receiver.requests.map(({ event }) => event)).toMatchObject([
      { type: 'plan.waiting', data: { plan_id } },
    ]);
    const message = await waitForMessage(plan_id, 'node "PL-1"');

    const replicas = [await startReplica(hq), await startReplica(hq)];
    for (const replica of replicas) replica.get(BackgroundTasks).startTasks('stdio');
    expect(await pressButton(message, 'Approve')).toContain('Approved');
    await waitForMessage('Approved by');
    await waitUntil(() => bot.pendingUpdates.length === 0);
    await Promise.all(replicas.map((replica) => replica.get(BackgroundTasks).stopTasks()));
    expect(bot.requestedMethods.toSorted()).toEqual([
      'answerCallbackQuery',
      'editMessageText',
      'getUpdates',
      'getUpdates',
      'sendMessage',
    ]);
    expect(await hq.callTool('ops_confirm', { plan_id })).toMatchObject({ status: 'applied' });
  });
});

test('the built program serves a button under stdio, and exits when its client does', async () => {
  const { hq, findNode, receiver, waitForMessage, pressButton } = await startAlerts(RW);
  const { plan_id } = await hq.callTool('node_manage', { uuid: findNode('PL-1').uuid, action: 'disable' });
  await hq.callTool('ops_confirm', { plan_id, apply_when_approved: true });
  const server = new CliProcess([], hq.env);
  expect(await pressButton(await waitForMessage(plan_id), 'Approve')).toContain('status=applied');
  expect(findNode('PL-1').condition).toBe('disabled');
  await waitUntil(() => receiver.requests[0]?.event);
  server.child.stdin.end();
  expect([await server.exited, server.stdout]).toEqual([0, '']);
});

test('a large burst fits one message, and says how much it omits', () => {
  const resource = { id: 'node:1', name: `a\nResolved: ${'x'.repeat(200)}` };
  const data = {
    event: 'opened',
    severity: 'critical',
    kind: 'nodes_down',
    summary: '',
    started_at: '',
    resource,
  };
  const lines = formatAlerts(
    Array.from({ length: 500 }, () => ({ type: 'incident.opened', data }) as any),
  ).split('\n');
  const shownCount = lines.filter((line) => line.startsWith('Critical')).length;
  expect(lines.join('\n').length).toBeLessThanOrEqual(4096);
  expect(lines.slice(shownCount + 1, -1)).toEqual([`${500 - shownCount} more are not shown.`]);
});

test.each([
  ['HQ_MCP_OPERATOR_BOT_TOKEN', `bot123:${'b'.repeat(35)}`],
  ['HQ_MCP_OPERATOR_TELEGRAM_IDS', '@anna'],
  ['HQ_MCP_OPERATOR_TELEGRAM_IDS', 'anna:1,boris:1'],
  ['HQ_MCP_ALERT_SUMMARY_TIME', '24:00'],
])('%s=%s is refused', (name, value) => {
  const env = {
    REMNA_BASE_URL: 'http://127.0.0.1:9',
    REMNA_API_TOKEN: 'example',
    HQ_MCP_CUSTOMER_BOT_TOKEN: `123:${'a'.repeat(35)}`,
  };
  expect(() => Settings.parseEnvironment({ ...env, [name]: value })).toThrow(name);
});
