import { omit } from 'es-toolkit';
import { checkReadModel } from '../../src/cli/doctor/read-model-checks.js';
import { TABLE_NAMES } from '../../src/read-model/tables.js';
import { CallScope } from '../../src/upstream/call-scope.js';
import { connectAdmin, createRole, describeWithVariable } from '../sql/databases.js';
import { connectHq, type Hq } from '../support/hq.js';
import { getTableStatus, readTables } from '../support/read-model.js';
import { useSystems } from '../support/systems.js';
import { applyWrite, UNATTENDED } from '../support/writes.js';

const systems = useSystems();

/** A customer with a payment of each kind, and an account whose optional fields are set. */
async function createCustomer(hq: Hq) {
  const { scenario } = systems;
  const limits = { trafficLimitBytes: 5 * 2 ** 40, hwidDeviceLimit: 3, tag: 'READ_MODEL' };
  const customer = await scenario.createHealthyCustomer({}, limits);
  const { userId: user_id, userServiceId: user_service_id } = customer.service;
  for (const money of [10.07, -0.29])
    await scenario.requestShmRow('PUT', '/admin/user/payment', {
      body: { user_id, money, pay_system_id: 'card' },
    });
  await applyWrite(hq, 'billing_refund_service', { user_id, user_service_id, comment: 'Outage' });
  return customer;
}

function selectClientRows(tables: any, userId: number) {
  const select = (table: string) => tables[table].filter((row) => row.user_id === userId);
  return {
    clients: select('clients'),
    services: select('services'),
    withdrawals: select('withdrawals'),
    payments: select('payments'),
  };
}

test('holds amounts in cents, dates as instants and the kind of each payment, and no name or contact', async () => {
  const hq = await connectHq({ ...systems.env, ...UNATTENDED });
  const { client, tariff, service, panelUser } = await createCustomer(hq);
  await systems.scenario.blockClient(client);
  const tables = await readTables(hq);

  const cost = tariff.cost * 100;
  const expiresAt = Date.parse(panelUser.expireAt);
  expect(selectClientRows(tables, client.userId)).toMatchObject({
    clients: [{ balance_cents: cost + 978, is_blocked: 1 }],
    services: [{ status: 'ACTIVE', service_id: tariff.serviceId, expires_at: expiresAt - 1_260_000 }],
    withdrawals: [{ total_cents: cost, ends_at: expiresAt - 1_260_000 }],
    payments: [
      { kind: 'adjustment', money_cents: cost },
      { kind: 'payment', money_cents: 1007 },
      { kind: 'refund', money_cents: -29 },
      { kind: 'service_refund', money_cents: cost },
    ],
  });
  expect(tables.accounts.find(({ id }) => id === panelUser.id)).toMatchObject({
    named_service_id: service.userServiceId,
    traffic_limit_bytes: 5 * 2 ** 40,
    device_limit: 3,
    expires_at: expiresAt,
  });
  const text = JSON.stringify(tables);
  const secrets = [client.login, client.email, client.fullName, panelUser.username, panelUser.shortUuid];
  expect(secrets.filter((secret) => text.includes(secret!))).toEqual([]);
});

test('a catch-up finds new rows and the refund of a removed service, as a pass does', async () => {
  const hq = await connectHq(systems.env);
  const { client, service } = await systems.scenario.createPayingCustomer();
  const before = selectClientRows(await readTables(hq), client.userId);
  await systems.scenario.removeService(service);
  await systems.scenario.addPayment(client, 5);

  const after = selectClientRows(await readTables(hq, { maxAgeMs: 0 }), client.userId);
  expect(after.withdrawals[0].total_cents).toBeLessThan(before.withdrawals[0].total_cents);
  expect(after.payments).toHaveLength(2);
  expect(after).toEqual(selectClientRows(await readTables(hq, { fresh: true }), client.userId));
});

describeWithVariable('HQ_LIVE_MYSQL_URL', 'the read model with the shipped database roles', () => {
  const createRoles = async () => {
    const mysql = await createRole('mysql', process.env.HQ_LIVE_MYSQL_URL!, ['shm']);
    const postgres = await createRole('postgres', process.env.HQ_LIVE_POSTGRES_URL!, ['panel']);
    return { mysql, env: { [mysql.variable]: mysql.url.href, [postgres.variable]: postgres.url.href } };
  };
  const listSources = (hq: Hq) =>
    Promise.all(TABLE_NAMES.map(async (table) => (await getTableStatus(hq, table)).source));
  const runDoctorChecks = (hq: Hq) =>
    CallScope.runInScope({ timeoutMs: 60_000 }, () => checkReadModel(hq.app, ['shm', 'remna']));

  test('has the same rows as through the APIs', async () => {
    const fromApis = await connectHq({ ...systems.env, ...UNATTENDED });
    const { panelUser } = await createCustomer(fromApis);
    const runAsAdmin = await connectAdmin('postgres', process.env.HQ_LIVE_POSTGRES_URL!);
    await runAsAdmin(`UPDATE user_traffic SET used_traffic_bytes = 12345678901, online_at = '2026-03-29 01:30:00.007',
      first_connected_at = '2025-10-26 00:59:59.999' WHERE id = ${panelUser.id}`);
    await systems.scenario.requestPanelData('POST', `users/${panelUser.id}/actions/revoke`, {});
    const fromDatabases = await connectHq({ ...systems.env, ...(await createRoles()).env });

    expect(omit(await readTables(fromDatabases), ['as_of'])).toEqual(
      omit(await readTables(fromApis), ['as_of']),
    );
    expect(await listSources(fromDatabases)).toEqual(
      TABLE_NAMES.map((table) => (table === 'tariffs' ? 'api' : 'database')),
    );
    expect(await runDoctorChecks(fromDatabases)).toMatchObject([
      { facts: { source: 'database' } },
      { facts: { source: 'database' } },
    ]);
  });

  test('uses the API for a table that the role cannot read, and doctor says why', async () => {
    const { mysql, env } = await createRoles();
    await mysql.runAsAdmin('REVOKE SELECT (money) ON pays_history FROM $role');
    const hq = await connectHq({ ...systems.env, ...env });
    await readTables(hq, { tables: ['services', 'payments'] });
    expect((await listSources(hq)).slice(0, 3)).toEqual(['database', null, 'api']);
    expect((await runDoctorChecks(hq))[0]).toMatchObject({
      status: 'warning',
      summary: expect.stringContaining('money'),
    });
  });

  test("uses the API when the database lacks the API's newest row", async () => {
    const hq = await connectHq({ ...systems.env, ...(await createRoles()).env });
    hq.shm.interceptSource('GET /admin/user/service', async ({ query }, forward) => {
      const response = await forward();
      const body = response.body.replace(/"created":"\d{4}/g, '"created":"2001');
      return query.get('limit') === '1' ? { ...response, body } : response;
    });
    await readTables(hq, { tables: ['services'] });
    expect((await getTableStatus(hq, 'services')).source).toBe('api');
  });
});
