import { startSandbox } from '../../src/sandbox/sandbox.js';
import { buildTaskRow } from '../../src/sandbox/shm/db/defaults.js';
import { toShmTime } from '../../src/sandbox/shm/time.js';
import { HOUR_MS } from '../../src/sandbox/units.js';
import { injectSourceFaults, listProblems } from '../support/faults.js';
import { registerCleanup, getWarningCodes, connectHq } from '../support/hq.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox();
const callTool = async (tool: string, args = {}, env = {}) =>
  (await connectHq({ ...sandbox.env, ...env })).callTool(tool, args);
const createBotEnvironment = ({ userId }: { userId?: number }) => ({
  HQ_MCP_PROFILE: 'bot',
  HQ_MCP_BOT_CLIENT_ID: String(userId),
});
const pickValues = (rows: any[], key: string) => rows.map((row) => row[key]);

describe('config_read', () => {
  test('masks secrets under any name, and reports an absent key', async () => {
    sandbox.shm.config.set('mail', {
      from: 'a@example.com',
      smtp: { pass: 'hunter2' },
      sign: 'aB3'.repeat(12),
    });
    const [mail, absent] = [
      await callTool('config_read', { name: 'mail' }),
      await callTool('config_read', { name: 'cli' }),
    ];
    expect(mail.value).toEqual({
      from: 'a@example.com',
      smtp: { pass: '<redacted>' },
      sign: '<redacted:opaque>',
    });
    expect([getWarningCodes(mail), getWarningCodes(absent)]).toEqual([['masked'], ['empty_or_absent']]);
    expect(absent).toMatchObject({ found: false, value: null });
  });

  test.each(['0', 'pay_systems'])('refuses the key %s', async (name) => {
    const hq = await connectHq(sandbox.env);
    expect(await hq.expectToolError('config_read', { name })).toContain('must be one of');
    expect(hq.listRequests()).toEqual([]);
  });
});

describe('template_read', () => {
  test('lists backups only on request', async () => {
    const live = await callTool('template_read', { search: 'FORE' });
    const all = await callTool('template_read', { search: 'fore', include_backups: true });
    expect(live.list).toMatchObject({ backups: 1, templates: [{ id: 'forecast' }] });
    expect([all.list.matched, getWarningCodes(all)]).toEqual([2, ['backup_copies_listed']]);
  });

  test('scrubs a body, and distinguishes an empty template from a missing one', async () => {
    const { template } = await callTool('template_read', { id: 'notify_admin' });
    expect(template).toMatchObject({
      lines: 2,
      scrubbed: { removed: 2, by_shape: { telegram_bot: 1, opaque_run: 1 } },
    });
    expect(getWarningCodes(await callTool('template_read', { id: 'payment_received' }))).toEqual([
      'template_body_empty',
    ]);
    expect(getWarningCodes(await callTool('template_read', { id: 'nothing' }))).toEqual([
      'template_not_found',
    ]);
  });

  test('pages add up to the body, long lines included', async () => {
    const data = `${'Строка "один"\n'.repeat(1500)}${'я 😀'.repeat(6000)}\nend`;
    sandbox.shm.templates.set('long', { id: 'long', data, settings: null });
    const hq = await connectHq(sandbox.env);
    let read = '';
    for (let args = { id: 'long' }; args;) {
      const { template, next } = await hq.callTool('template_read', args);
      read += template.body;
      args = next[0]?.arguments;
    }
    expect(read).toBe(data);
  });

  test('reads the end of a 5 MB body', async () => {
    sandbox.shm.templates.set('huge', {
      id: 'huge',
      data: `${`${'word '.repeat(10)}\n`.repeat(100_000)}end`,
      settings: null,
    });
    const { template } = await callTool('template_read', { id: 'huge', offset: 100_000 });
    sandbox.shm.templates.delete('huge');
    expect(template).toMatchObject({ body: 'end', lines: 100_001, next_offset: null });
  });

  test.each(['../secret', '/etc/secret', '0'])('refuses the id %s', async (id) => {
    const hq = await connectHq(sandbox.env);
    expect(await hq.expectToolError('template_read', { id })).toContain('a template name');
    expect(hq.listRequests()).toEqual([]);
  });
});

describe('service_inspect', () => {
  test('shows what the client was charged beside the list price', async () => {
    const { userId, userServiceId } = sandbox.cases.healthy;
    sandbox.shm.withdrawals.requireRow(sandbox.shm.services.requireRow(userServiceId!).withdraw_id!).cost =
      123;
    const [{ cost, charge }] = (await callTool('service_inspect', { shm_user_id: userId })).services;
    expect([cost === 123, charge.cost]).toEqual([false, 123]);
  });

  test('joins tasks to their service, and warns of removal at expiry', async () => {
    const { userId, userServiceId } = sandbox.cases.stuckTask;
    sandbox.shm.services.requireRow(userServiceId!).next = -1;
    const result = await callTool('service_inspect', { shm_user_id: userId });
    expect(result.services).toMatchObject([
      { user_service_id: userServiceId, spool: [{ status: 'STUCK', runs_again: false }] },
    ]);
    expect(getWarningCodes(result)).toEqual(['next_deletes_service', 'service_in_progress']);
  });

  test("shows a removed service only by id, and never another client's", async () => {
    const {
      removedButActive: { userId, userServiceId },
      healthy,
    } = sandbox.cases;
    const inspectService = (id?: number) =>
      callTool('service_inspect', { shm_user_id: userId, user_service_id: id });
    expect(getWarningCodes(await inspectService())).toEqual(['excludes_children_and_removed']);
    expect((await inspectService(userServiceId)).services).toMatchObject([{ status: 'REMOVED' }]);
    expect(await inspectService(healthy.userServiceId)).toMatchObject({
      services: [],
      warnings: [{ code: 'service_not_found' }],
    });
  });
});

describe('spool_inspect', () => {
  test('finds old stuck tasks behind a new broadcast, and groups them by scope', async () => {
    const { cases, shm } = sandbox;
    const job = shm.spool.insertRow(buildTaskRow(1, { kind: 'Jobs' }, null, toShmTime(Date.now() - HOUR_MS)));
    for (let count = 0; count < 60; count++) shm.spool.insertRow(buildTaskRow(1, { name: 'NEWS' }, null));
    const result = await callTool('spool_inspect');
    expect(result.byStatus).toEqual({ NEW: 50 });
    expect(pickValues(result.stuck.services, 'user_service_id')).toContain(cases.stuckTask.userServiceId);
    expect(result.stuck).toMatchObject({ accounts: [], jobs: [{ id: job.id }] });
    expect(result.failed.services).toMatchObject([
      { user_service_id: cases.failingTask.userServiceId, runs_again: true },
    ]);
    expect(result.paused.services).toMatchObject([{ user_service_id: cases.pausedTask.userServiceId }]);
    expect(getWarningCodes(result)).toEqual([
      'manual_success_forbidden',
      'task_without_service_is_not_provisioning',
      'spool_task_paused',
    ]);
    expect((await callTool('spool_inspect', { stuck_minutes: 120 })).stuck.jobs).toEqual([]);
  });

  test('skips no finding when they do not fit in one result', async () => {
    const { shm, env } = registerCleanup(await startSandbox({ clients: 0 }));
    const stuck = shm.spool.listRows().find(({ status }) => status === 'STUCK')!;
    for (let copy = 0; copy < 150; copy++) shm.spool.insertRow({ ...stuck, id: undefined as any });
    const hq = await connectHq(env);
    const seen = new Set<number>();
    for (let offset = 0; offset !== null;) {
      const result = await hq.callTool('spool_inspect', { status: 'STUCK', limit: 200, offset });
      for (const { id } of Object.values<any>(result.stuck).flat()) seen.add(id);
      offset = result.findings.next_offset;
    }
    expect(seen.size).toBe(shm.spool.listRows().filter(({ status }) => status === 'STUCK').length);
  });

  test('notices a task from the future', async () => {
    sandbox.shm.spool.insertRow(buildTaskRow(1, {}, null, toShmTime(Date.now() + HOUR_MS)));
    expect(getWarningCodes(await callTool('spool_inspect', { status: 'NEW' }))).toContain('clock_skew');
  });

  test('does not count the whole queue for a customer-scoped bot', async () => {
    const hq = await connectHq({ ...sandbox.env, ...createBotEnvironment(sandbox.cases.failingTask) });
    const result = await hq.callTool('spool_inspect');
    expect([result.wholeQueueByStatus, result.byStatus, result.queue.items]).toEqual([null, { FAIL: 1 }, 1]);
  });
});

describe('notify_history', () => {
  test('counts a retried message once, and does not take SUCCESS for delivery', async () => {
    const result = await callTool('notify_history', { shm_user_id: sandbox.cases.healthy.userId });
    expect(pickValues(result.rows, 'verdict')).toEqual([
      'NOT_RECORDED',
      'SKIPPED',
      'DELIVERED',
      'UNDELIVERED',
    ]);
    expect(result.summary).toEqual({ DELIVERED: 1, SKIPPED: 1, UNDELIVERED: 0, NOT_RECORDED: 1 });
    expect(getWarningCodes(result)).toEqual([
      'empty_render',
      'delivery_verdict_not_recorded',
      'send_never_ran',
    ]);
  });

  test.each([
    ['notPaid', 'no_chat'],
    ['blockedService', 'bot_blocked'],
  ])('reports to a bot why %s was not notified', async (name, cause) => {
    const { rows } = await callTool('notify_history', {}, createBotEnvironment(sandbox.cases[name]));
    expect(rows).toMatchObject([{ verdict: 'UNDELIVERED', task_status: 'SUCCESS', cause }]);
  });

  const recordAttempt = (
    userId: number,
    name: string,
    settings: object,
    response: Record<string, unknown>,
  ) => {
    const task = buildTaskRow(userId, { name, settings: { template_id: 'any', ...settings } }, null);
    sandbox.shm.history.insertRow({
      ...task,
      spool_id: sandbox.shm.spool.skipId(),
      status: 'SUCCESS',
      executed: task.created,
      response,
    });
  };

  test.each([
    ['PAYMENT', { delivery: { status: 'UNDELIVERED' }, status: { code: 200 } }, ['UNDELIVERED']],
    ['PAYMENT', { delivery: { status: 'MAYBE' } }, ['NOT_RECORDED']],
    ['PAYMENT', { message: 'skipped: no text' }, ['SKIPPED']],
    ['PAYMENT', { status: { code: '403' } }, ['UNDELIVERED']],
    ['PAYMENT', { mail: { password: 'EXAMPLE' } }, ['DELIVERED']],
    ['BLOCK', { status: { code: '200' }, response: { ok: true } }, ['DELIVERED']],
    ['CREATE', { status: { code: '201' } }, []],
  ])('classifies %s with %j as %j', async (name, response, verdicts) => {
    const userId = sandbox.cases.noServices.userId!;
    recordAttempt(userId, name, { transport: 'http' }, response);
    const { rows } = await callTool('notify_history', { shm_user_id: userId, limit: 1 });
    expect(pickValues(rows, 'verdict')).toEqual(verdicts);
  });

  test('does not classify a slow, empty Telegram template as SKIPPED: it may have sent by itself', async () => {
    const userId = sandbox.cases.noServices.userId!;
    recordAttempt(
      userId,
      'PAYMENT',
      { transport: 'telegram' },
      { msg: 'Шаблон не содержит данных', spool: { duration: 0.4 } },
    );
    const { rows } = await callTool('notify_history', { shm_user_id: userId, limit: 1 });
    expect(rows).toMatchObject([{ verdict: 'NOT_RECORDED', send_ran: true }]);
  });

  test('skips nothing when the rows do not fit in one result', async () => {
    const userId = sandbox.cases.noSquad.userId!;
    for (let count = 0; count < 160; count++)
      recordAttempt(userId, count % 2 ? 'PAYMENT' : 'CREATE', { transport: 'http' }, {});
    const hq = await connectHq(sandbox.env);
    const ids: number[] = [];
    for (let offset = 0; offset !== null;) {
      const { rows, window } = await hq.callTool('notify_history', {
        shm_user_id: userId,
        limit: 200,
        offset,
      });
      ids.push(...pickValues(rows, 'id'));
      offset = window.next_offset;
    }
    expect([ids.length, new Set(ids).size]).toEqual([80, 80]);
  });

  test('counts only the returned rows in summary when MAX_OUTPUT_BYTES shortens the page', async () => {
    const userId = sandbox.cases.sharedPhoneA.userId!;
    for (let count = 0; count < 40; count++)
      recordAttempt(userId, 'PAYMENT', { transport: 'http' }, { status: { code: 200 } });

    const result = await callTool('notify_history', { shm_user_id: userId }, { MAX_OUTPUT_BYTES: '6000' });

    const rowCount = result.rows.length;
    expect(rowCount).toBeGreaterThan(5);
    expect([result.summary.DELIVERED, result.window.next_offset]).toEqual([rowCount, rowCount]);
    expect(getWarningCodes(result)).toEqual(['truncated']);
  });

  test('warns that a filter may hide the successful retry', async () => {
    const result = await callTool('notify_history', {
      shm_user_id: sandbox.cases.healthy.userId,
      status: 'FAIL',
    });
    expect([result.summary.UNDELIVERED, getWarningCodes(result)]).toEqual([1, ['retries_not_shown']]);
  });

  test('applies the date range, and reports an unknown client', async () => {
    const result = await callTool('notify_history', { shm_user_id: 9_999_999, to: '2020-01-01' });
    expect(getWarningCodes(result)).toEqual(['user_not_found', 'notifications_absent_in_window']);
    expect((await callTool('notify_history', { to: '2020-01-01' })).window.items).toBe(0);
  });
});

describe('on SHM 3.0.36', () => {
  const sandboxV3 = useSandbox({ shmVersion: '3.0.36', clients: 40 });

  test('spool_queues shows progress, and the queue that will never finish', async () => {
    const result = await callTool('spool_queues', { active_only: true }, sandboxV3.env);
    expect(result).toMatchObject({
      available: true,
      items: 1,
      queues: [{ name: 'Maintenance', stuck: 2, progress_pct: 75 }],
    });
    expect(getWarningCodes(result)).toEqual(['spool_queue_stuck']);
  });

  test('api_log filters, and masks what SHM did not', async () => {
    const { calls } = await callTool('api_log', {}, sandboxV3.env);
    expect(pickValues(calls, 'url')).toEqual(['/user', '/user/auth']);
    expect(calls[0].args).toEqual({ settings: { pass: '<redacted>', api_key: '<redacted>' } });
    expect((await callTool('api_log', { response_code: 401 }, sandboxV3.env)).calls).toMatchObject([
      { user_id: 0 },
    ]);
  });

  test.each(['spool_queues', 'api_log'])('%s distinguishes an outage from an old version', async (tool) => {
    expect(listProblems(await injectSourceFaults(sandboxV3.env, tool, {}))).toEqual([]);
  });
});
