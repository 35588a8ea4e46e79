import { type Sandbox, startSandbox } from '../../src/sandbox/sandbox.js';
import { expectApprovalRequired } from '../support/approval-assertions.js';
import { connectHq, type Hq, registerCleanup } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { addDays, createUserRecord } from '../support/user-edits.js';
import { applyWrite, RW, undoWrite } from '../support/writes.js';

/** Worth about four times the cap on one write, at 199 a month. */
const DISTANT_DAYS = 3000;

let sandbox: Sandbox;
let hq: Hq;

beforeEach(async () => {
  sandbox = registerCleanup(await startSandbox({ clients: 40 }));
  hq = await connectHq({ ...sandbox.env, ...RW });
});

const editAccount = (user_id: number, action: string, args = {}) =>
  applyWrite(hq, 'subscription_ops', { action, user_id, ...args });
const setSquads = (id: number, squad_uuids: string[]) =>
  applyWrite(hq, 'bulk_ops', { action: 'update_squads', user_ids: [id], squad_uuids });

function listPayers() {
  const plantedIds = new Set(Object.values(sandbox.cases).map((each: any) => each.clientId));
  return sandbox.shm.services.listRows().flatMap((service) => {
    const account = sandbox.panel.users.findByUsername(`HQVPN_${service.user_service_id}`);
    const isOrdinary =
      service.status === 'ACTIVE' && account?.status === 'ACTIVE' && !plantedIds.has(service.user_id);
    return isOrdinary && sandbox.shm.tariffs.requireRow(service.service_id).cost === 199
      ? { service, id: account.id }
      : [];
  });
}

function lapseService(service: object) {
  Object.assign(service, { status: 'BLOCK', expire: '2020-01-01 00:00:00' });
}

function createNonPayer(status = 'DISABLED') {
  const [{ service, id }] = listPayers();
  lapseService(service);
  sandbox.panel.updateUser(id, { status, expireAt: addDays(DISTANT_DAYS) });
  return { service, id };
}

async function expectCapExceeded(tool: string, args: object) {
  const writeCount = hq.listWrites().length;
  expect(await hq.expectToolError(tool, args)).toContain('cap_exceeded');
  expect(hq.listWrites()).toHaveLength(writeCount);
}

describe('enabling an account counts the time until its expiry', () => {
  test('when its traffic limit blocks it only until the next reset', async () => {
    const { id } = createNonPayer();
    Object.assign(sandbox.panel.requireUser(id), { trafficLimitBytes: 1000, usedTrafficBytes: 1000 });
    await expectCapExceeded('subscription_ops', { action: 'enable', user_id: id });
  });

  test('when the non-payer has stored a link that contradicts the name', async () => {
    const { id, service } = createNonPayer();
    const link = { response: { username: 'other' } };
    sandbox.shm.storage.saveEntry(service.user_id, `vpn_mrzb_${service.user_service_id}`, link);
    await expectCapExceeded('subscription_ops', { action: 'enable', user_id: id });
  });

  test('when its service was stopped with paid time left', async () => {
    const [{ id, service }] = listPayers();
    service.status = 'BLOCK';
    sandbox.panel.updateUser(id, { status: 'DISABLED', expireAt: addDays(DISTANT_DAYS) });
    await expectCapExceeded('subscription_ops', { action: 'enable', user_id: id });
  });

  test('as unpriced while SHM cannot be read', async () => {
    const { id } = createNonPayer();
    hq.shm.interceptor = async () => ({ status: 404, body: '<html></html>' });
    await expectApprovalRequired(hq, 'subscription_ops', { action: 'enable', user_id: id }, /no known price/);
  });

  test('as unpriced when it belongs to no service', async () => {
    const fields = { status: 'DISABLED', expireAt: addDays(DISTANT_DAYS) };
    const { id } = await createUserRecord(new Scenario(sandbox.env), {
      ...fields,
      activeInternalSquads: sandbox.panel.requireUser(listPayers()[0].id).activeInternalSquads,
    });
    await expectApprovalRequired(hq, 'subscription_ops', { action: 'enable', user_id: id }, /no known price/);
  });
});

describe('an undo returns only the access that its plan removed', () => {
  test('not the distant expiry of an account that was enabled afterwards', async () => {
    const { id } = createNonPayer();
    const { plan_id } = await editAccount(id, 'set_limits', { expire_at: addDays(1) });
    await editAccount(id, 'enable');
    await expectCapExceeded('ops_undo', { plan_id });
  });

  test('not that expiry after it was restored while the account was disabled again', async () => {
    const { id } = createNonPayer();
    const shortening = await editAccount(id, 'set_limits', { expire_at: addDays(1) });
    await editAccount(id, 'enable');
    const { plan_id } = await editAccount(id, 'disable');
    await undoWrite(hq, shortening);
    await expectCapExceeded('ops_undo', { plan_id });
  });

  test('not the squads of an account that was enabled afterwards', async () => {
    const { id } = createNonPayer();
    const { plan_id } = await setSquads(id, []);
    await editAccount(id, 'enable');
    await expectCapExceeded('ops_undo', { plan_id });
  });

  test('not the distant expiry of a service that has lapsed since', async () => {
    const [{ id, service }] = listPayers();
    sandbox.panel.updateUser(id, { expireAt: addDays(DISTANT_DAYS) });
    const { plan_id } = await editAccount(id, 'disable');
    lapseService(service);
    await expectCapExceeded('ops_undo', { plan_id });
  });

  test('and all of it, for a non-payer who could connect', async () => {
    const { id } = createNonPayer('ACTIVE');
    await undoWrite(hq, await editAccount(id, 'disable'));
    expect(sandbox.panel.requireUser(id).status).toBe('ACTIVE');
  });
});

test("where renewals do not move the panel's expiry, setting one cuts off a payer", async () => {
  const user_ids = listPayers()
    .slice(0, 4)
    .map(({ id }) => id);
  for (const account of sandbox.panel.users.listRows()) account.expireAt = Date.parse(addDays(DISTANT_DAYS));
  const args = { action: 'update', user_ids, expire_at: addDays(400) };
  await expectApprovalRequired(hq, 'bulk_ops', args, /4 of the accounts whose access is or may be paid for/);
});
