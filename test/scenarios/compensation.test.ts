import { DAY_MS } from '../../src/common/time.js';
import { connectAdmin } from '../sql/databases.js';
import { connectWithJobRunner, runPlannedJob } from '../support/jobs.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { isLive, useSandbox, useSystems } from '../support/systems.js';
import { applyWrite, createPlan, UNATTENDED } from '../support/writes.js';

const { HQ_LIVE_MYSQL_URL, HQ_LIVE_POSTGRES_URL } = process.env;

// Node usage has no API to write it. test/features covers both tools against the sandbox.
(isLive && HQ_LIVE_MYSQL_URL && HQ_LIVE_POSTGRES_URL ? describe : describe.skip)('on real systems', () => {
  const systems = useSystems();
  // The mail server is simulated in a live run too.
  const channels = useSandbox({ clients: 0 });
  const listMails = ({ client }) => channels.smtp.listMailsTo(client.email);
  const queryShm = async (sql: string) => (await connectAdmin('mysql', HQ_LIVE_MYSQL_URL!))(sql);
  const queryPanel = async (sql: string) => (await connectAdmin('postgres', HQ_LIVE_POSTGRES_URL!))(sql);

  function connect() {
    const { HQ_MCP_SMTP_URL, HQ_MCP_SMTP_FROM } = channels.env;
    return connectWithJobRunner({ ...systems.env, HQ_MCP_SMTP_URL, HQ_MCP_SMTP_FROM, ...UNATTENDED });
  }

  /** As [free periods, bonus, mails]. */
  async function readCompensation(customer) {
    const [row] = await queryShm(`
      SELECT bonus, (SELECT count(*) FROM withdraw_history AS w
        WHERE w.user_id = users.user_id AND months = 0.03 AND total = 0) AS period_count
      FROM users WHERE user_id = ${customer.client.userId}`);
    return [Number(row.period_count), Number(row.bonus), listMails(customer).length];
  }

  test("a whole-day outage is compensated once, from the previous day's usage", async () => {
    const { scenario } = systems;
    const hq = await connect();
    const customers = await Promise.all([1, 2, 3].map(() => scenario.createHealthyCustomer()));
    const [renewing, manual] = customers;
    const keys = { user_id: manual.client.userId, user_service_id: manual.service.userServiceId };
    await new BillingSetup(scenario).postServiceAction(keys, '', { auto_bill: 0 });
    const [profile] = (await scenario.requestPanelData('GET', 'config-profiles')).configProfiles;
    // Nothing listens on this loopback port.
    const node = await scenario.requestPanelData('POST', 'nodes', {
      name: generateUniqueName(),
      address: '127.77.0.2',
      port: 9,
      configProfile: { activeConfigProfileUuid: profile.uuid, activeInbounds: [profile.inbounds[0].uuid] },
    });
    try {
      const [usedDay, day] = [2, 1].map((days) =>
        new Date(Date.now() - days * DAY_MS).toISOString().slice(0, 10),
      );
      await queryPanel(`
        INSERT INTO nodes_user_usage_history (node_id, user_id, total_bytes, created_at)
        SELECT nodes.id, users.id, 1000, DATE '${usedDay}' FROM nodes, users
        WHERE nodes.uuid = '${node.uuid}' AND users.id IN (${renewing.panelUser.id}, ${manual.panelUser.id})`);
      const outage = { node: node.name, from: day, to: day, days: 3, message: 'Sorry for the outage' };
      const plan = await createPlan(hq, 'outage_compensate', outage);
      expect((await runPlannedJob(hq, plan)).status).toBe('completed');
      const repeat = { ...outage, node: node.uuid, from: `${day}T10:00Z` };
      expect(await hq.expectToolError('outage_compensate', repeat)).toContain('done_before');
      expect(await Promise.all(customers.map(readCompensation))).toEqual([
        [1, 0, 1],
        [0, manual.tariff.cost / 10, 1],
        [0, 0, 0],
      ]);

      await runPlannedJob(hq, await createPlan(hq, 'ops_undo', { plan_id: plan.plan_id }));
      expect(await readCompensation(manual)).toEqual([0, 0, 1]);
    } finally {
      await scenario.requestPanel('DELETE', `nodes/${node.uuid}`);
    }
  });

  test('a reissued link is stored and mailed', async () => {
    const customer = await systems.scenario.createHealthyCustomer();
    const { client, service, panelUser } = customer;
    const ids = { shm_user_id: client.userId, user_service_id: service.userServiceId };
    await applyWrite(await connect(), 'subscription_reissue', {
      ...ids,
      text: 'New link:\n{subscription_link}',
    });
    const { shortUuid } = (await systems.scenario.findServicePanelUser(service))!;
    expect(shortUuid).not.toBe(panelUser.shortUuid);
    const [{ data }] = await queryShm(
      `SELECT CAST(data AS CHAR) AS data FROM storage WHERE user_id = ${client.userId}`,
    );
    expect([data.includes(shortUuid), data.includes(panelUser.shortUuid)]).toEqual([true, false]);
    expect(listMails(customer)).toMatchObject([{ content: expect.stringContaining(shortUuid) }]);
  });
});
