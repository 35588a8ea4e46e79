import { range } from 'es-toolkit';
import { Monitor } from '../../../src/features/monitoring/monitor.js';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { describeEachDatabase } from '../../store/storage.js';
import { renameAccountsByClient } from '../../support/client-naming.js';
import { connectHq, type Env, registerCleanup } from '../../support/hq.js';
import { listRenewingServices, planJob } from '../../support/jobs.js';
import { readTables } from '../../support/read-model.js';
import { applyWrite, createPlan, discardWrites, UNATTENDED } from '../../support/writes.js';
import { HOUR_MS, listIncidents, MINUTE_MS, useManualClock } from './support.js';

async function startBusiness(env: Env) {
  const sandbox = registerCleanup(await startSandbox({ clients: 60 }));
  const hq = await connectHq({ ...sandbox.env, ...env });
  const findItem = async (kind: string, args = {}) =>
    (await hq.callTool('ops_digest', args)).items.find((item) => item.kind === kind);
  return { sandbox, hq, findItem };
}

describeEachDatabase('checks on the read model', (createStore) => {
  test('payers without access and free riders agree with sync_audit, and are read again live', async () => {
    const { sandbox, hq, findItem } = await startBusiness({ ...(await createStore()), ...UNATTENDED });
    const { counts } = await hq.callTool('sync_audit');
    const payerCount = counts.missingPanelUser + counts.statusMismatch;
    expect(Math.min(counts.missingPanelUser, counts.statusMismatch, counts.activeButUnpaid)).toBeGreaterThan(
      0,
    );
    expect(await findItem('payers_without_access')).toMatchObject({ count: payerCount });
    expect(await findItem('free_riders')).toMatchObject({ count: counts.activeButUnpaid });

    const { panel, cases } = sandbox;
    panel.requireUser(cases.freeRider.panelUserId!).status = 'DISABLED';
    expect((await findItem('free_riders')).count).toBe(counts.activeButUnpaid - 1);
    await applyWrite(hq, 'subscription_ops', { action: 'disable', user_id: cases.healthy.panelUserId });
    panel.requireUser(cases.legacyPrefix.panelUserId!).status = 'DISABLED';
    expect((await findItem('payers_without_access', { fresh: true })).count).toBe(payerCount + 1);
  });

  test('a pay system has stopped after idle daytime hours, and not after its usual idle night', async () => {
    const advanceTime = useManualClock(
      Temporal.Now.plainDateISO('UTC').toZonedDateTime('UTC').epochMilliseconds,
    );
    const { sandbox, findItem } = await startBusiness(await createStore());
    const [client] = sandbox.shm.clients.findRows('user_id', sandbox.cases.healthy.userId);
    for (const minute of range(0, 8 * 24 * 60, 10)) {
      if (minute % (24 * 60) >= 8 * 60)
        sandbox.shm.ledger.recordPayment(client, { money: 199, pay_system_id: 'example' } as any);
      advanceTime(10 * MINUTE_MS);
    }
    advanceTime(9 * HOUR_MS);
    expect(await findItem('payments_stopped')).toBeUndefined();
    advanceTime(2 * HOUR_MS);
    expect(await findItem('payments_stopped')).toMatchObject({
      examples: [{ pay_system: 'example', usual_count: 18 }],
      next: { tool: 'payment_find' },
    });
  });
});

test('a write with an unknown outcome is a finding', async () => {
  const { sandbox, hq, findItem } = await startBusiness(UNATTENDED);
  const { plan_id } = await createPlan(hq, 'user_flags', {
    user_id: sandbox.cases.healthy.userId,
    fields: { block: 1 },
  });
  expect(await findItem('attempts_unclosed')).toBeUndefined();
  discardWrites(hq, 502, '<html></html>');
  await hq.tryTool('ops_confirm', { plan_id });
  expect(await findItem('attempts_unclosed')).toMatchObject({ examples: [{ plan_id, tool: 'user_flags' }] });
});

test('a paused job is a finding', async () => {
  const { sandbox, hq, findItem } = await startBusiness(UNATTENDED);
  const user_service_ids = listRenewingServices(sandbox, 1).map((service) => service.user_service_id);
  const { plan_id } = await planJob(hq, 'service_grant_days', { days: 2 }, { user_service_ids });
  const { job_id } = await hq.callTool('ops_confirm', { plan_id });
  expect(await findItem('jobs_paused')).toBeUndefined();
  await hq.callTool('job_control', { job_id, action: 'pause' });
  const { examples, next } = await findItem('jobs_paused');
  expect(examples).toEqual([{ job_id, reason: 'requested' }]);
  await hq.callTool(next.tool, next.arguments);
});

test('an open incident has worsened when many more payers lose access', async () => {
  const { sandbox, hq } = await startBusiness({});
  const monitor = hq.app.get(Monitor);
  for (const _ of range(2)) await monitor.runCycle('heavy');
  for (const user of sandbox.panel.users.listRows()) user.status = 'DISABLED';
  await hq.callTool('ops_digest', { fresh: true });
  await monitor.runCycle('heavy');
  const incident = (await listIncidents(hq)).find(({ kind }) => kind === 'payers_without_access');
  expect(incident.timeline.map(({ event }) => event)).toEqual(['detected', 'opened', 'worsened']);
  expect(incident.summary).toContain('not read again');
});

test('access is unchecked when no account follows the prefix', async () => {
  const { hq } = await startBusiness({ HQ_MCP_PANEL_PREFIXES: 'absent_' });
  const { items, unchecked } = await hq.callTool('ops_digest');
  expect(unchecked).toContain('access');
  expect(items.map(({ kind }) => kind)).not.toContain('payers_without_access');
});

test.each([true, false])(
  'access is unchecked while the number in the names is unproven, with hasStoredLinks=%s',
  async (hasStoredLinks) => {
    const sandbox = registerCleanup(await startSandbox({ clients: 200 }));
    const hq = await connectHq(sandbox.env);
    renameAccountsByClient(sandbox, { hasStoredLinks, hasDates: false, description: 'none' });
    const { items, unchecked } = await hq.callTool('ops_digest');
    expect(unchecked).toContain('access');
    expect(items.filter(({ kind }) => ['payers_without_access', 'free_riders'].includes(kind))).toEqual([]);

    const configured = await connectHq({ ...hq.env, HQ_MCP_PANEL_NAMING: 'us_:client' });
    const { accounts } = await readTables(configured, { tables: ['accounts'] });
    expect(accounts.filter(({ named_client_id }) => named_client_id === null)).toEqual([]);
  },
);

test('with accounts that are named by client, the counts agree with sync_audit', async () => {
  const { sandbox, hq, findItem } = await startBusiness({ HQ_MCP_PANEL_NAMING: 'us_:client' });
  const renamed = renameAccountsByClient(sandbox, {
    hasStoredLinks: true,
    hasDates: false,
    description: 'client_id',
  });
  renamed.find(({ service }) => service.user_id === sandbox.cases.twoServices.userId)!.account.status =
    'DISABLED';
  const { counts } = await hq.callTool('sync_audit');
  expect(Math.min(counts.statusMismatch, counts.activeButUnpaid)).toBeGreaterThan(0);
  expect([(await findItem('payers_without_access')).count, (await findItem('free_riders')).count]).toEqual([
    counts.missingPanelUser + counts.statusMismatch,
    counts.activeButUnpaid,
  ]);
});
