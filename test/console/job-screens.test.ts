import { addHostedNode, useLifecycle } from '../features/node-lifecycle/support.js';
import { testInBrowser } from '../support/browser.js';
import { countFreePeriods } from '../support/jobs.js';
import { discardWrites } from '../support/writes.js';
import {
  approvePlan,
  confirmDialog,
  expectSoundScreen,
  getButton,
  openRoute,
  serveConsole,
  useConsole,
  waitForText,
} from './support.js';

const lifecycle = useLifecycle();
const openConsole = useConsole();

async function serveJobs() {
  const server = await serveConsole({ ...lifecycle.hq.env, ...lifecycle.env, HQ_MCP_APPROVAL: 'always' });
  const callTool = async (tool: string, args: object) => (await server.callTool(tool, args)).data;
  const finishJob = (id: string) => lifecycle.finishJob(id, { app: server.app, callTool } as any);
  return { server, finishJob };
}

testInBrowser('a node replacement shows its node and steps, and then what stays billed', async () => {
  const { server, finishJob } = await serveJobs();
  const { name, oldIp, newIps, expectServingOn } = addHostedNode(lifecycle.sandbox);
  const id = await server.createPlan('node_replace', { node: name, mode: 'ip' });
  await server.callTool('ops_confirm', { plan_id: id, apply_when_approved: true, reason: '<b>Blocked</b>' });
  const { page, faults } = await openConsole(server.url, 'boris', id);
  await waitForText(page, 'The author’s reason, not verified: <b>Blocked</b>');
  const sentence = `Replace a node’s IP or server: node ${name}`;
  expect(await page.locator('.sentence').allTextContents()).toEqual([
    expect.stringContaining(sentence),
    expect.stringContaining(sentence),
  ]);
  expect(await page.locator('article ol li').count()).toBeGreaterThan(1);
  await approvePlan(page);
  await waitForText(page, 'This plan has already been confirmed');

  await finishJob(id);
  expectServingOn(newIps[0], { ips: 1 });
  await openRoute(page, `jobs/${id}`);
  await waitForText(page, sentence);
  expect(await page.locator('.notice', { hasText: 'Still billed' }).innerText()).toContain(oldIp);
  await expectSoundScreen(page);
  expect(faults).toEqual([]);
});

testInBrowser('a monthly cost is shown beside a single other effect', async () => {
  const { server } = await serveJobs();
  const { id: serverId } = lifecycle.sandbox.hetzner.addServer({ name: 'spare', status: 'off' });
  const id = await server.createPlan('hcloud_server_change_type', {
    id: serverId,
    server_type: 'cx43',
    upgrade_disk: true,
  });
  const { page } = await openConsole(server.url, 'boris', id);
  await page.locator('.effects li:only-child').waitFor();
  expect(await page.locator('article').innerText()).toContain('Monthly cost rises');
});

testInBrowser('each row of a bulk deletion names its account', async () => {
  const { server } = await serveJobs();
  const { scenario } = server;
  const { service } = await scenario.createPayingCustomer();
  const { service: otherService } = await scenario.createPayingCustomer();
  const accounts = [
    await scenario.createPanelUser(service, { status: 'DISABLED' }),
    await scenario.createPanelUser(otherService, { status: 'DISABLED' }),
  ];
  const id = await server.createPlan('bulk_ops', {
    action: 'delete',
    user_ids: accounts.map(({ id }) => id),
  });
  const { page } = await openConsole(server.url, 'boris', id);
  await page.locator('.change').first().waitFor();
  expect(await page.locator('.change bdi').allTextContents()).toEqual(
    accounts.map(({ username }) => username),
  );
});

testInBrowser('a compensation is reviewed in Russian, and its job is retried or cancelled', async () => {
  const { server, finishJob } = await serveJobs();
  const { scenario } = server;
  const { sandbox } = lifecycle;
  const client = await scenario.createClient();
  await scenario.addPayment(client, 300);
  const service = await scenario.orderService(client, await scenario.createTariff({ cost: 300 }));
  const account = await scenario.createPanelUser(service);
  const [node] = sandbox.panel.fleet.nodes;
  const outageMs = Date.now() - 20 * 86_400_000;
  sandbox.panel.usage.addUsage(account.id, node.uuid, outageMs, 1000);
  const day = new Date(outageMs).toISOString().slice(0, 10);
  const countGrants = (days: number) =>
    countFreePeriods(sandbox, [{ user_service_id: service.userServiceId }], days)[0];
  const startJob = async (id: string) => {
    await server.decidePlan('vera', id, 'approve');
    await server.confirmPlan(id);
  };

  const id = await server.createPlan('outage_compensate', { node: node.name, from: day, to: day, days: 3 });
  const { page } = await openConsole(server.url, 'boris', id, { locale: 'ru-RU' });
  expect(await page.locator('.members li').innerText()).toMatch(
    /^Начислить дни: .*услуга .*Начисление времени \(стоимость: [\d,]+\), всего дней: 3/s,
  );

  await startJob(id);
  discardWrites(server, 400, '{"error":"Refused","status":400}');
  expect((await finishJob(id)).counts).toMatchObject({ failed: 1 });
  for (const tap of server.taps) tap.interceptor = undefined;
  await openRoute(page, `jobs/${id}`);
  await getButton(page, 'Повторить невыполненные').click();
  await getButton(page, 'Приостановить').waitFor();
  expect([(await finishJob(id)).status, countGrants(3)]).toEqual(['completed', 1]);

  const filter = { user_service_ids: [service.userServiceId] };
  const { segment_id } = (await server.callTool('segment_create', { filter })).data;
  const grant = { tool: 'service_grant_days', arguments: { days: 5 }, segment_id };
  const grantId = await server.createPlan('job_create', grant);
  await startJob(grantId);
  await openRoute(page, `jobs/${grantId}`);
  await confirmDialog(page, 'Отменить…', 'Отменить задание');
  await waitForText(page, 'boris cancelled it');
  expect([(await finishJob(grantId)).status, countGrants(5)]).toEqual(['cancelled', 0]);
});
