import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { connectHq, type Hq } from '../support/hq.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { Scenario, generateUniqueName } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { addDays, createUserRecord } from '../support/user-edits.js';
import { applyWrite, createPlan, RW, discardWrites, UNATTENDED, undoWrite } from '../support/writes.js';

const sandbox = useSandbox({ clients: 0 });
let scenario: Scenario;
let setup: BillingSetup;
let hq: Hq;

beforeEach(async () => {
  scenario = new Scenario(sandbox.env);
  setup = new BillingSetup(scenario);
  hq = await connectHq({ ...sandbox.env, ...UNATTENDED });
});

describe('a write that may yet take effect is not repeated in other words', () => {
  async function applyWithLostResponse(tool: string, args: object) {
    discardWrites(hq, 504);
    await applyWrite(hq, tool, args, ['unknown']);
  }

  test('free days, for some of the services', async () => {
    const ids = (await Promise.all([1, 2, 3].map(() => setup.createSubscriber(300)))).map(
      ({ user_service_id }) => user_service_id,
    );
    await applyWithLostResponse('service_grant_days', { user_service_ids: ids.slice(0, 2), days: 5 });
    expect(await hq.expectToolError('service_grant_days', { user_service_ids: [ids[1]], days: 5 })).toContain(
      '(outcome_unsettled)',
    );
    await createPlan(hq, 'service_grant_days', { user_service_ids: [ids[2]], days: 5 });
  }, 30_000);

  test('a refund, as an adjustment', async () => {
    const keys = await setup.createSubscriber(300);
    await applyWithLostResponse('billing_refund_service', { ...keys, comment: 'outage' });
    const credit = { user_id: keys.user_id, kind: 'balance', comment: 'outage', allow_duplicate: true };
    expect(await hq.expectToolError('billing_adjust', { ...credit, amount: 300 })).toContain(
      '(outcome_unsettled)',
    );
    await createPlan(hq, 'billing_adjust', { ...credit, amount: 50 });
  }, 30_000);

  test('a bulk extension, for one of its users', async () => {
    const { id } = await createUserRecord(scenario);
    await applyWithLostResponse('bulk_ops', { action: 'extend_expiration', user_ids: [id], extend_days: 7 });
    expect(
      await hq.expectToolError('subscription_ops', { action: 'extend', user_id: id, days: 7 }),
    ).toContain('(outcome_unsettled)');
    await createPlan(hq, 'subscription_ops', { action: 'disable', user_id: id });
  }, 30_000);
});

describe('a write that is stored as something else is partial', () => {
  function corruptRequests(from: string, to: string) {
    for (const tap of hq.taps)
      tap.interceptor = (request, pass) => {
        request.body = request.body.replace(from, to);
        return pass();
      };
  }

  test('a template, which can then be restored', async () => {
    const id = generateUniqueName();
    await scenario.requestShm('PUT', '/admin/template', { body: { id, data: 'Old' } });
    corruptRequests('Wanted', 'Other');
    await undoWrite(hq, await applyWrite(hq, 'template_edit', { id, body: 'Wanted' }, ['partial']));
    expect((await scenario.requestShmRows('GET', '/admin/template', { query: { id } }))[0].data).toBe('Old');
  });

  test('a stored value, which can then be restored', async () => {
    const row = { user_id: await setup.createClient(), name: 'wbap_device_names' };
    corruptRequests('Wanted', 'Other');
    const undone = await undoWrite(
      hq,
      await applyWrite(hq, 'storage_edit', { ...row, value: ['Wanted'] }, ['partial']),
    );
    expect(undone.result.exists).toBe(false);
  });

  test('a new group, and an edit of it', async () => {
    corruptRequests('Wanted', generateUniqueName());
    const fields = { name: 'Wanted', transport: 'http' };
    const { group_id } = (
      await applyWrite(hq, 'server_edit', { action: 'create_group', fields }, ['partial'])
    ).result;
    corruptRequests('Wanted', 'Other');
    const edited = await applyWrite(hq, 'server_edit', { action: 'update_group', group_id, fields }, [
      'partial',
    ]);
    expect((await undoWrite(hq, edited)).result.state.name).toBe(edited.plan.before.name);
  });

  test('an extension that lands on another date', async () => {
    const { id } = await createUserRecord(scenario);
    const [tap] = hq.taps.filter(({ url }) => !url.includes('/shm'));
    tap.interceptor = async (request, pass) => {
      if (tap.writes.includes(request))
        await scenario.requestPanel('PATCH', 'users', { id, expireAt: addDays(60) });
      return pass();
    };
    const done = await applyWrite(hq, 'subscription_ops', { action: 'extend', user_id: id, days: 7 }, [
      'partial',
    ]);
    expect(done.result.unconfirmedUserIds).toEqual([id]);
  });
});

test('undoing an undo does not refund a period twice', async () => {
  const refund = { ...(await setup.createSubscriber(300)), comment: 'outage', allow_duplicate: true };
  const takenBack = await undoWrite(hq, await applyWrite(hq, 'billing_refund_service', refund));
  const again = await applyWrite(hq, 'billing_refund_service', refund);
  expect(await hq.expectToolError('ops_undo', { plan_id: takenBack.plan_id })).toContain('refunded before');
  await undoWrite(hq, again);
  await undoWrite(hq, takenBack);
  expect((await setup.readClientRow(refund.user_id)).balance).toBe(300);
});

describe('turning auto_bill on for an overdue service', () => {
  const action = { action: 'set_auto_bill', auto_bill: 1 };

  test('counts the renewal that follows', async () => {
    const keys = await setup.createOverdueService(1000);
    await setup.postServiceAction(keys, '', { auto_bill: 0 });
    expect((await createPlan(hq, 'service_lifecycle', { ...keys, ...action })).stakes.amount).toBe(300);
  });

  test('waits for a person if the service is then removed', async () => {
    const keys = await setup.createOverdueService(1000);
    await setup.postServiceAction(keys, '', { auto_bill: 0, next: -1 });
    const made = await createPlan(await connectHq({ ...sandbox.env, ...RW }), 'service_lifecycle', {
      ...keys,
      ...action,
    });
    expect([made.approval?.waiting, made.sideEffects[0]]).toEqual([true, expect.stringContaining('removes')]);
  });
});

test('a payment says that it removes a stopped service that is set to end', async () => {
  const keys = await setup.createOverdueService(300);
  await setup.postServiceAction(keys, '/stop');
  await setup.postServiceAction(keys, '', { next: -1 });
  const credit = { user_id: keys.user_id, kind: 'balance', amount: 300, comment: 'goodwill' };
  const effects = (await createPlan(hq, 'billing_adjust', credit)).sideEffects.join(' ');
  expect(effects).toContain(`removes service ${keys.user_service_id}`);
  expect(effects).not.toContain('starting');
});

test('the person who approves a deletion is told which service it is', async () => {
  const keys = await setup.createSubscriber(0);
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: { form: {} } } });
  const asked: string[] = [];
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    asked.push(params.message);
    return { action: 'decline' };
  });
  const attended = await connectHq({ ...sandbox.env, ...RW }, client);
  const { plan_id } = await createPlan(attended, 'service_lifecycle', { ...keys, action: 'delete' });
  await attended.expectToolError('ops_confirm', { plan_id });
  expect(asked).toEqual([expect.stringContaining(`"user_service_id":${keys.user_service_id}`)]);
});
