import { existsSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { range } from 'es-toolkit';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { Store } from '../../../src/store/store.js';
import { describeEachDatabase } from '../../store/storage.js';
import { serveCallers } from '../../support/callers.js';
import { FAULTS } from '../../support/faults.js';
import { connectHq, getWarningCodes, type Hq, openHq, registerCleanup } from '../../support/hq.js';
import { connectWithJobRunner, planJob, runPlannedJob } from '../../support/jobs.js';
import { exportRows, parseCsv } from '../../support/segments.js';
import { useSandbox } from '../../support/systems.js';
import { UNATTENDED } from '../../support/writes.js';
import { MINUTE_MS, useManualClock } from '../monitoring/support.js';

const sandbox = useSandbox({ clients: 0 });
const PAYMENTS = { dataset: 'payments', from: '01.03.2020', to: '2020-03-31' };
const BULK_ROW_COUNT = 5100;
const TRANSACTION_ID = '2d8f1c3a-000f-5000-9000-1b68e7b15f3f';
let hq: Hq;

beforeAll(async () => {
  const { payments } = sandbox.shm;
  const addPayment = (date: string, money: number, pay_system_id: string, uniq_key: string | null = null) =>
    payments.insertRow({
      ...payments.listRows()[0],
      id: undefined,
      uniq_key,
      user_id: 1,
      date,
      money,
      pay_system_id,
    } as any);
  addPayment('2020-02-29 23:59:59', 1, 'early');
  addPayment('2020-03-01 00:00:00', 199.9, 'ЮKassa; "СБП"', TRANSACTION_ID);
  addPayment('2020-03-15 12:00:00', 7, '=1+1\nx');
  addPayment('2020-03-31 23:59:59', -50.05, '-card');
  addPayment('2020-04-01 00:00:00', 1, 'late');
  for (const time of ['01:30:00', '03:30:00']) addPayment(`2021-03-28 ${time}`, 1, 'card');
  for (const index of range(BULK_ROW_COUNT)) addPayment('2019-01-01 00:00:00', index + 1, 'bulk');
  hq = await openHq(sandbox.env);
});
afterAll(() => hq.close());

const withoutIds = (text: string) => text.replaceAll(/\r\n\d+/g, '\r\n#');

test("a month's payments are written in SHM's zone, with formulas escaped and numbers intact", async () => {
  const { path, row_count } = await hq.callTool('report_export', PAYMENTS);
  expect(row_count).toBe(3);
  expect(withoutIds(readFileSync(path, 'utf8')).split('\r\n')).toEqual([
    '\uFEFFpayment_id,paid_at,shm_user_id,amount,kind,pay_system,transaction_id',
    `#,2020-03-01 00:00:00,1,199.9,payment,"ЮKassa; ""СБП""",${TRANSACTION_ID}`,
    `#,2020-03-15 12:00:00,1,7,payment,"'=1+1\nx",`,
    "#,2020-03-31 23:59:59,1,-50.05,refund,'-card,",
    '',
  ]);
  expect([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777]).toEqual([0o600, 0o700]);
});

test('a payment that was edited or deleted since it was loaded is reported', async () => {
  const { payments } = sandbox.shm;
  const args = { dataset: 'payments', from: '2018-05-01', to: '2018-05-01' };
  const template = { ...payments.listRows()[0], id: undefined, uniq_key: null, date: '2018-05-01 10:00:00' };
  const [edited, deleted] = range(2).map(() => payments.insertRow({ ...template } as any));
  expect(await hq.callTool('report_export', { ...args, fresh: true })).toMatchObject({ warnings: [] });
  payments.updateRow(edited, { money: 0.07 });
  payments.removeRow(deleted);
  expect((await hq.callTool('report_export', args)).warnings).toMatchObject([
    { code: 'export_outdated', message: expect.stringMatching(/^2 of/) },
  ]);
  payments.removeRow(edited);
  expect((await hq.callTool('report_export', { ...args, fresh: true })).row_count).toBe(0);
});

test("just after midnight, the past month's report and export include its last payment", async () => {
  const advanceTime = useManualClock(Date.parse('2017-12-31T23:55:00+03:00'));
  const other = registerCleanup(await startSandbox({ clients: 0 }));
  const [owner, accountant] = [await connectHq(other.env), await connectHq(other.env)];
  const readTotals = async () => [
    (await owner.callTool('business_report', { month: '2017-12' })).revenue.current.payments,
    (await accountant.callTool('report_export', { dataset: 'payments', to: '2017-12-31' })).row_count,
  ];
  const totals = await readTotals();
  advanceTime(4 * MINUTE_MS);
  const [client] = other.shm.clients.findRows('user_id', other.cases.healthy.userId);
  other.shm.ledger.recordPayment(client, { money: 199, pay_system_id: 'example', uniq_key: null } as any);
  advanceTime(2 * MINUTE_MS);
  expect(await readTotals()).toEqual(totals.map((total) => total + 1));
});

test('times on the day that daylight saving time starts are those that SHM stores', async () => {
  const berlin = await connectHq({ ...sandbox.env, HQ_MCP_SHM_TZ: 'Europe/Berlin' });
  const rows = await exportRows(berlin, { dataset: 'payments', from: '2021-03-28', to: '2021-03-28' });
  expect(rows.map(({ paid_at }) => paid_at)).toEqual(['2021-03-28 01:30:00', '2021-03-28 03:30:00']);
});

test('semicolons come with decimal commas', async () => {
  const { path } = await hq.callTool('report_export', { ...PAYMENTS, delimiter: ';' });
  expect(parseCsv(readFileSync(path, 'utf8'), ';').map(({ amount }) => amount)).toEqual([
    '199,9',
    '7',
    '-50,05',
  ]);
});

test('an export of several batches has each row once, and an empty one has its header', async () => {
  const rows = await exportRows(hq, { dataset: 'payments', to: '2019-12-31' });
  expect(rows.map(({ amount }) => Number(amount))).toEqual(range(1, BULK_ROW_COUNT + 1));
  const { path } = await hq.callTool('report_export', { dataset: 'payments', to: '2001-01-01' });
  expect(readFileSync(path, 'utf8')).toMatch(/^\uFEFFpayment_id,.*\r\n$/);
});

test('a segment and an audit bucket are exported', async () => {
  const { healthy, noServices, freeRider } = sandbox.cases;
  const { segment_id } = await hq.callTool('segment_create', {
    filter: { shm_user_ids: [healthy.userId, noServices.userId] },
  });
  expect(await exportRows(hq, { dataset: 'segment', segment_id })).toMatchObject([
    {
      remna_user_id: String(healthy.panelUserId),
      status: 'ACTIVE',
      expires_at: sandbox.shm.services.requireRow(healthy.userServiceId).expire,
    },
    { shm_user_id: String(noServices.userId), user_service_id: '', status: '' },
  ]);

  const { counts } = await hq.callTool('sync_audit');
  const rows = await exportRows(hq, { dataset: 'audit_bucket', bucket: 'activeButUnpaid' });
  expect(rows).toHaveLength(counts.activeButUnpaid);
  expect(rows).toContainEqual(
    expect.objectContaining({
      remna_user_id: String(freeRider.panelUserId),
      username: freeRider.panelUsername,
    }),
  );
});

test("a job's results are exported, to a caller who may read jobs", async () => {
  const { healthy, blockedService } = sandbox.cases;
  const writer = await connectWithJobRunner({ ...sandbox.env, ...UNATTENDED });
  const user_service_ids = [healthy.userServiceId, blockedService.userServiceId];
  const plan = await planJob(writer, 'service_grant_days', { days: 2 }, { user_service_ids });
  const args = { dataset: 'job', job_id: plan.plan_id };
  expect(getWarningCodes(await writer.callTool('report_export', args))).toEqual(['job_not_finished']);

  await runPlannedJob(writer, plan);
  expect(await exportRows(writer, args)).toMatchObject([
    {
      user_service_id: String(healthy.userServiceId),
      status: 'applied',
      plan_id: expect.stringMatching(/^[\da-f-]{36}$/),
    },
    {
      user_service_id: String(blockedService.userServiceId),
      status: 'left_out',
      reason: 'not ACTIVE',
      plan_id: '',
    },
  ]);
  expect(getWarningCodes(await writer.callTool('report_export', args))).toEqual([]);
  expect(await hq.expectToolError('report_export', args)).toContain('job_status');
});

test('a deny list on the tool behind a dataset or a filter key applies to it', async () => {
  const denied = await connectHq({ ...sandbox.env, HQ_MCP_DENY_TOOLS: 'sync_audit,abuse_report' });
  expect(
    await denied.expectToolError('report_export', { dataset: 'audit_bucket', bucket: 'expiryDrift' }),
  ).toContain('Tool sync_audit not found');
  expect(
    await denied.expectToolError('segment_create', { filter: { abuse_finding: 'shared_device' } }),
  ).toContain('Tool abuse_report not found');
});

test('the next export deletes expired files only', async () => {
  // The filesystem's clock differs from the process's when the tests run at another date.
  const exportWithAge = async (hours: number) => {
    const file = await hq.callTool('report_export', PAYMENTS);
    utimesSync(file.path, 0, new Date(Date.now() - hours * 3_600_000));
    return file;
  };
  const [current, expired] = [await exportWithAge(23), await exportWithAge(25)];
  await hq.callTool('report_export', PAYMENTS);
  expect([existsSync(expired.path), existsSync(current.path)]).toEqual([false, true]);
});

test.each([
  [{ dataset: 'segment' }, 'requires segment_id'],
  [{ dataset: 'audit_bucket', bucket: 'expiryDrift', from: '2020-01-01' }, 'from does not apply'],
  [{ dataset: 'payments', segment_id: '00000000-0000-4000-8000-000000000000' }, 'segment_id does not apply'],
  [{ dataset: 'payments', from: '2020-02-01', to: '2020-01-01' }, 'from is after to'],
])('%j is refused', async (args, message) => {
  expect(await hq.expectToolError('report_export', args)).toContain(message);
});

test('a source that was read in part leaves no file', async () => {
  const broken = await connectHq(sandbox.env);
  broken.shm.interceptSource('GET /admin/user/service', FAULTS['short page']);
  await broken.expectToolError('report_export', { dataset: 'services' });
  const directory = join(broken.env.HQ_MCP_STATE_DIR!, 'exports');
  expect(existsSync(directory) ? readdirSync(directory) : []).toEqual([]);
});

describeEachDatabase('over HTTP', (createStore) => {
  test('another replica serves the file, to its author only and until it expires', async () => {
    const env = { ...sandbox.env, ...(await createStore()) };
    const callers = { anna: {}, boris: {}, bot: { profile: 'bot', bot_clients: 'any' } };
    const [first, second, revoked] = [
      await serveCallers(env, callers),
      await serveCallers(env, callers),
      await serveCallers(env, { anna: { deny_tools: ['report_export'] } }),
    ];
    const callTool = (name: string, tool: string, args: object) =>
      first.as(name).sendRequest('POST', `/v1/tools/${tool}`, args);
    const exportFile = async (args: object) => (await callTool('anna', 'report_export', args)).body.data;
    const { download, path } = await exportFile({ dataset: 'payments', to: '2020-03-01' });
    const { status, headers, body } = await second.as('anna').sendRequest('GET', download);
    expect([status, path, headers.get('content-type')]).toEqual([200, undefined, 'text/csv; charset=utf-8']);
    expect(parseCsv(body)).toHaveLength(BULK_ROW_COUNT + 2);
    expect(parseCsv(body)[1]).toMatchObject({ amount: '199.9', pay_system: 'ЮKassa; "СБП"' });

    const others = [
      second.as('boris'),
      second.as('bot'),
      revoked.as('anna'),
      second.createClient('example-unknown-token'),
    ];
    const responses = await Promise.all(others.map((client) => client.sendRequest('GET', download)));
    expect(responses.map((response) => response.status)).toEqual([404, 404, 404, 401]);
    expect((await callTool('bot', 'report_export', PAYMENTS)).status).toBe(404);

    await callTool('anna', 'sync_audit', {});
    const audit = await exportFile({ dataset: 'audit_bucket', bucket: 'activeButUnpaid' });
    const auditFile = (await second.as('anna').sendRequest('GET', audit.download)).body;
    expect(auditFile).toContain(`,${sandbox.cases.freeRider.panelUserId}`);
    expect(auditFile).not.toContain(sandbox.cases.freeRider.panelUsername);

    const database = await first.app.get(Store).getDatabase();
    await database
      .updateTable('hq_exports')
      .set({ expires_at: Date.now() - 1 })
      .execute();
    expect((await second.as('anna').sendRequest('GET', download)).status).toBe(404);
    await exportFile(PAYMENTS);
    expect(
      await database.selectFrom('hq_export_chunks').select('export_id').distinct().execute(),
    ).toHaveLength(1);
  });
});
