import { text } from 'node:stream/consumers';
import { Monitor } from '../../src/features/monitoring/monitor.js';
import { testInBrowser } from '../support/browser.js';
import { formatCallersFile } from '../support/callers.js';
import { countFreePeriods, listRenewingServices, startJobRunner, toServiceFilter } from '../support/jobs.js';
import { useSandbox } from '../support/systems.js';
import { waitUntil } from '../support/wait-until.js';
import { discardWrites } from '../support/writes.js';
import {
  approvePlan,
  confirmDialog,
  DESKTOP,
  expectSoundScreen,
  getButton,
  MARKUP,
  openRoute,
  serveConsole,
  signIn,
  triggerReload,
  useConsole,
  waitForText,
} from './support.js';

const sandbox = useSandbox({ clients: 60 });
const openConsole = useConsole();

testInBrowser(
  'a linked plan is approved in two steps, withdrawn, approved by another person and applied',
  async () => {
    const server = await serveConsole(sandbox.env);
    const { id, userId } = await server.createCreditPlan(26.27, MARKUP);
    const { page, faults } = await openConsole(server.url, 'boris', id);
    await waitForText(page, 'Checked: its target has not changed');
    expect(await page.locator('article h2').first().innerText()).toMatch(
      new RegExp(`^Adjust the balance or bonus: client .*<img src=x.* #${userId}$`),
    );
    expect(await page.locator('.effects').innerText()).toContain(
      '26.27 to the customer’s balance, which leaves 26.27',
    );
    await expectSoundScreen(page);

    await getButton(page, 'Approve…').dblclick();
    expect(await getButton(page, 'Approve this plan').isDisabled()).toBe(true);
    await page.keyboard.press('Escape');
    await approvePlan(page);
    await getButton(page, 'Withdraw approval').click();
    await getButton(page, 'Approve…').waitFor();
    expect([(await server.confirmPlan(id)).outcome, server.listWrites()]).toEqual(['approval_required', []]);

    // No reload is triggered here: the page polls.
    await server.decidePlan('vera', id, 'approve');
    await waitForText(page, 'Approved by vera.');
    expect((await server.confirmPlan(id)).data.status).toBe('applied');
    await triggerReload(page);
    await waitForText(page, 'This plan has already been confirmed');
    await waitForText(page, /^Applied$/);
    expect(faults).toEqual([]);

    // Proves that the content security policy is enforced, and that the test records violations.
    await expect(page.evaluate('document.body.innerHTML = "<b>"')).rejects.toThrow('TrustedHTML');
    expect(faults).not.toEqual([]);
  },
);

testInBrowser(
  'a whole diff is shown, a stale plan cannot be approved, and a rejection needs a reason',
  async () => {
    const server = await serveConsole(sandbox.env);
    sandbox.shm.templates.set('greeting', { id: 'greeting', data: 'Hello\n', settings: null });
    const lines = Array.from({ length: 200 }, (_, index) => `line ${index}`);
    const id = await server.createPlan('template_edit', {
      id: 'greeting',
      body: `${lines.join('\n')}\n\u202E<b>\n`,
    });
    const { page, faults } = await openConsole(server.url, 'boris', id, { viewport: DESKTOP });
    await waitForText(page, 'Checked: its target has not changed');
    expect((await page.locator('.diff pre span').allTextContents()).slice(1)).toEqual([
      '-Hello',
      ...lines.map((line) => `+${line}`),
      '+⟦U+202E⟧<b>',
    ]);

    for (const tap of server.taps) tap.interceptor = async () => ({ status: 403, body: '{}' });
    await triggerReload(page);
    await waitForText(page, 'could not be checked against the systems');
    for (const tap of server.taps) tap.interceptor = undefined;
    sandbox.shm.templates.set('greeting', { id: 'greeting', data: 'Changed\n', settings: null });
    await triggerReload(page);
    await waitForText(page, 'This plan is stale');
    await page.locator('.list a').getByText('Stale', { exact: true }).waitFor();
    expect(await getButton(page, 'Approve…').isDisabled()).toBe(true);

    await getButton(page, 'Reject…').dblclick();
    expect(await getButton(page, 'Reject this plan').isDisabled()).toBe(true);
    expect((await server.confirmPlan(id)).outcome).toBe('approval_required');
    await page.getByLabel('Reason, for its author').fill('Out of date');
    await page.keyboard.press('Enter');
    await waitForText(page, 'This plan was rejected');
    expect([(await server.confirmPlan(id)).error, server.listWrites(), faults]).toEqual([
      { code: 'plan_rejected', message: expect.stringContaining('"Out of date"') },
      [],
      [],
    ]);
  },
);

testInBrowser(
  'a session spans tabs, survives a lost connection, and ends with its token; in Russian',
  async () => {
    const server = await serveConsole(sandbox.env);
    const { id } = await server.createCreditPlan(70.5);
    const { page: firstPage } = await openConsole(server.url, 'nobody', '', { locale: 'ru-RU' });
    await waitForText(firstPage, 'Токен не принят');
    await expectSoundScreen(firstPage);
    await signIn(firstPage, 'anna');
    await waitForText(firstPage, 'Ждут решения');

    const page = await firstPage.context().newPage();
    await page.goto(`${server.url}/console/#${id}`);
    await waitForText(page, 'Проверено');
    await waitForText(page, 'Это ваш план');
    expect(await getButton(page, 'Одобрить…').isDisabled()).toBe(true);
    expect(await page.evaluate('[document.cookie, localStorage.length, sessionStorage.length]')).toEqual([
      '',
      0,
      0,
    ]);

    await page.context().setOffline(true);
    await triggerReload(page);
    await waitForText(page, 'Сервер не отвечает');
    await waitForText(page, '70,5 на баланс клиента');
    await page.context().setOffline(false);

    server.file.write(formatCallersFile({ boris: {} }));
    await waitUntil(async () => (await server.as('anna').sendRequest('GET', '/v1/tools')).status === 401);
    await triggerReload(page);
    await waitForText(page, 'Сеанс завершён');
    expect(await page.locator('article').count()).toBe(0);
  },
);

testInBrowser(
  "a job's members are searched, and the job is approved, paused, resumed and followed",
  async () => {
    const server = await serveConsole(sandbox.env);
    const services = listRenewingServices(sandbox, 3);
    await server.scenario.requestShmRows('POST', '/admin/user', {
      body: { user_id: services[0].user_id, full_name: MARKUP },
    });
    const { segment_id } = (await server.callTool('segment_create', { filter: toServiceFilter(services) }))
      .data;
    const id = await server.createPlan('job_create', {
      tool: 'service_grant_days',
      arguments: { days: 2 },
      segment_id,
    });
    await server.callTool('ops_confirm', { plan_id: id, apply_when_approved: true });
    const { page, faults } = await openConsole(server.url, 'boris', id);
    await page.locator('.members li').nth(2).waitFor();
    await page.getByRole('searchbox').fill('<IMG');
    await page.keyboard.press('Enter');
    await page.locator('.members li:only-child', { hasText: '<img' }).waitFor();
    await approvePlan(page);

    await page.getByRole('link', { name: 'Open its job' }).click();
    await getButton(page, 'Pause').click();
    await waitForText(page, 'boris paused it');
    await expectSoundScreen(page);
    expect(countFreePeriods(sandbox, services, 2)).toEqual([0, 0, 0]);
    startJobRunner(server);
    await getButton(page, 'Resume').click();
    await waitUntil(
      async () => (await server.callTool('job_status', { job_id: id })).data.status === 'completed',
    );
    await openRoute(page, 'jobs');
    await waitForText(page, '3 of 3 processed');
    expect([countFreePeriods(sandbox, services, 2), faults]).toEqual([[1, 1, 1], []]);
  },
);

testInBrowser("an unknown outcome is settled, and the journal finds one client's write", async () => {
  const server = await serveConsole(sandbox.env);
  const { id, userId } = await server.createCreditPlan(70, MARKUP);
  await server.createCreditPlan(80);
  await server.decidePlan('vera', id, 'approve');
  discardWrites(server, 502);
  expect((await server.confirmPlan(id)).data.status).toBe('unknown');
  const { page, faults } = await openConsole(server.url, 'boris', '/journal');
  await page.locator('.write').nth(1).waitFor();
  await expectSoundScreen(page);

  await page.getByRole('link', { name: '70 to the customer’s balance' }).click();
  await waitForText(page, 'The change is not there');
  await getButton(page, 'It was applied…').click();
  await waitForText(page, 'The system shows otherwise');
  await getButton(page, 'Back').click();
  await confirmDialog(page, 'It was not applied…', 'Record the outcome');
  await waitForText(page, 'Settled · boris');
  expect((await server.callTool('ops_audit', {})).data.unclosed).toEqual([]);

  await openRoute(page, 'journal');
  await page.getByLabel('Client id').fill(` ${userId} `);
  await page.keyboard.press('Enter');
  expect(await page.locator('.write:only-child summary').innerText()).toMatch(
    /Not applied\s.*anna · Approved by vera/,
  );
  expect([new URL(page.url()).hash, faults]).toEqual([`#/journal?client=${userId}`, []]);
});

testInBrowser('the overview, an incident and the reports', async () => {
  const server = await serveConsole(sandbox.env);
  sandbox.panel.fleet.nodes[0]!.name = MARKUP;
  for (const cadence of ['light', 'light'] as const) await server.app.get(Monitor).runCycle(cadence);
  const { incidents } = (await server.callTool('incident_list', {})).data;
  const { page, faults } = await openConsole(server.url, 'boris');
  await waitForText(page, MARKUP);
  await expectSoundScreen(page);

  await page.getByRole('link', { name: `Open incidents ${incidents.items}` }).click();
  await getButton(page, 'Acknowledge').first().click();
  await waitForText(page, 'Acknowledged by boris');
  await getButton(page, 'Silence for 1 h').first().click();
  await waitForText(page, 'Silenced until');
  await expectSoundScreen(page);

  await openRoute(page, 'reports');
  await page.locator('canvas').nth(3).waitFor();
  const { revenue } = (await server.callTool('business_report', {})).data;
  expect(await page.locator('.tile strong').first().innerText()).toBe(
    revenue.current.total.toLocaleString('en-GB'),
  );
  await expectSoundScreen(page);
  const [download] = await Promise.all([page.waitForEvent('download'), getButton(page, 'Payments').click()]);
  const rowCount = (await text(await download.createReadStream())).trim().split('\n').length - 1;
  expect(rowCount).toBe(
    (
      await server.callTool('report_export', {
        dataset: 'payments',
        ...(await server.callTool('business_report', {})).data.period.current,
      })
    ).data.row_count,
  );

  await getButton(page, 'Sign out').click();
  await signIn(page, 'clerk');
  await waitForText(page, 'Your rights do not include this screen');
  expect([await page.locator('nav .label').allInnerTexts(), faults]).toEqual([['Overview', 'Incidents'], []]);
});
