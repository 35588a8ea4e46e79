import { createHmac } from 'node:crypto';
import { Monitor } from '../../../src/features/monitoring/monitor.js';
import { BackgroundTasks } from '../../../src/jobs/schedules/background-tasks.js';
import { Settings } from '../../../src/settings/settings.js';
import { Store } from '../../../src/store/store.js';
import { connectHq } from '../../support/hq.js';
import { createHttpClient, serveHttp } from '../../support/http.js';
import { useSandbox } from '../../support/systems.js';
import { waitUntil } from '../../support/wait-until.js';
import { getPanelEnv } from './support.js';

const SECRET = 'example0panel0webhook0secret00000';
const WEBHOOK = {
  HQ_MCP_ALERT_WEBHOOK_URL: 'http://127.0.0.1:9/alerts',
  HQ_MCP_ALERT_WEBHOOK_SECRET: `whsec_${'A'.repeat(32)}`,
};
const sandbox = useSandbox({ clients: 0 });

test('the monitor is on with an alert channel, unless HQ_MCP_MONITOR says otherwise', async () => {
  const isEnabled = async (env) =>
    (await connectHq({ ...getPanelEnv(sandbox), ...env })).app.get(Monitor).isEnabled;
  const envs = [{}, WEBHOOK, { ...WEBHOOK, HQ_MCP_MONITOR: 'false' }];
  expect(await Promise.all(envs.map(isEnabled))).toEqual([false, true, false]);
  expect(() =>
    Settings.parseEnvironment({ ...sandbox.env, ...WEBHOOK, HQ_MCP_ALERT_WEBHOOK_SECRET: '' }),
  ).toThrow('HQ_MCP_ALERT_WEBHOOK_SECRET');
});

test('the scheduled checks open incidents, which are exported as metrics', async () => {
  const http = await serveHttp({
    ...getPanelEnv(sandbox),
    HQ_MCP_MONITOR: 'true',
    HQ_MCP_MONITOR_INTERVAL_MS: '100',
  });
  http.app.get(BackgroundTasks).startTasks('http');
  const readMetrics = async () =>
    (await http.sendRequest('GET', '/metrics', undefined, { accept: 'text/plain' })).body;
  await waitUntil(async () => (await readMetrics()).includes('name="TR-1",kind="nodes_down"'));
  expect(await readMetrics()).toMatch(/^hq_mcp_monitor_last_cycle_timestamp_seconds [1-9]/m);
  expect((await http.sendRequest('POST', '/v1/tools/incident_list', {})).body.data.warnings).toEqual([]);
});

test('only a signed, recent node event requests a check, and none is a finding', async () => {
  const http = await serveHttp({ ...getPanelEnv(sandbox), HQ_MCP_PANEL_WEBHOOK_SECRET: SECRET });
  const database = await http.app.get(Store).getDatabase();
  async function sendEvent(fields: object, secret = SECRET) {
    const body = JSON.stringify({
      scope: 'node',
      event: 'node.connection_lost',
      timestamp: new Date(),
      ...fields,
    });
    const headers = { 'x-remnawave-signature': createHmac('sha256', secret).update(body).digest('hex') };
    const { status } = await createHttpClient(http.url, headers).sendRequest(
      'POST',
      '/v1/webhooks/remnawave',
      body,
    );
    return [
      status,
      (await database.selectFrom('hq_schedules').selectAll().where('is_requested', '=', 1).execute()).length,
    ];
  }
  expect(await sendEvent({}, 'another')).toEqual([401, 0]);
  expect(await sendEvent({ data: 'x'.repeat(2 ** 20) })).toEqual([401, 0]);
  expect(await sendEvent({ timestamp: new Date(Date.now() - 600_000) })).toEqual([204, 0]);
  expect(await sendEvent({ event: 'user.created' })).toEqual([204, 0]);
  expect(await sendEvent({})).toEqual([204, 1]);
  expect(await database.selectFrom('hq_incidents').selectAll().execute()).toEqual([]);
});
