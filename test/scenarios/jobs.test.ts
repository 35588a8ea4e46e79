import { range } from 'es-toolkit';
import { connectWithJobRunner, runJob, runPlannedJob, toServiceFilter } from '../support/jobs.js';
import { BillingSetup } from '../support/scenario/billing-setup.js';
import { ensureWorkingSquad } from '../support/scenario/panel-users.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';
import { createUserRecord, getUserIds, readUserRecords } from '../support/user-edits.js';
import { createPlan, UNATTENDED } from '../support/writes.js';

const systems = useSystems();

test('a job queues one free period for each service', async () => {
  const { scenario } = systems;
  const hq = await connectWithJobRunner({ ...systems.env, ...UNATTENDED });
  const setup = new BillingSetup(scenario);
  const services = await Array.fromAsync(range(8), () => setup.createSubscriber(300));
  expect((await runJob(hq, 'service_grant_days', { days: 3 }, toServiceFilter(services))).counts).toEqual({
    applied: 8,
  });
  for (const { user_id } of services) {
    const withdrawals = await scenario.requestShmRows('GET', '/admin/user/service/withdraw', {
      query: { user_id },
    });
    expect(
      withdrawals.filter(({ total }) => Number(total) === 0).map(({ months }) => Number(months)),
    ).toEqual([0.03]);
  }
});

test('a job adds or removes one squad in bulk and keeps the others, and its undo restores them', async () => {
  const { scenario } = systems;
  const hq = await connectWithJobRunner({ ...systems.env, ...UNATTENDED });
  const keptUuid = await ensureWorkingSquad(scenario);
  const { internalSquads } = await scenario.requestPanelData('GET', 'internal-squads');
  const { inbounds } = internalSquads.find((squad) => squad.uuid === keptUuid);
  const { uuid } = await scenario.requestPanelData('POST', 'internal-squads', {
    name: generateUniqueName().slice(-20),
    inbounds: inbounds.map((inbound) => inbound.uuid),
  });
  const before = [[], [keptUuid], [keptUuid], [keptUuid]];
  const users = await Array.fromAsync(before, (activeInternalSquads) =>
    createUserRecord(scenario, { activeInternalSquads }),
  );
  const expectSquads = async (expected: string[][]) =>
    expect(
      (await readUserRecords(scenario, users)).map(
        (user) => new Set(user.activeInternalSquads.map((squad) => squad.uuid)),
      ),
    ).toEqual(expected.map((uuids) => new Set(uuids)));
  const runAction = (action: string) =>
    runJob(hq, 'bulk_ops', { action, squad_uuids: [uuid] }, { remna_user_ids: getUserIds(users) });

  const added = await runAction('add_squads');
  await expectSquads(before.map((uuids) => [...uuids, uuid]));
  expect(hq.listWrites()).toHaveLength(2);
  await runPlannedJob(hq, await createPlan(hq, 'ops_undo', { plan_id: added.job_id }));
  await expectSquads(before);
  await runAction('add_squads');
  await runAction('remove_squads');
  await expectSquads(before);
  await scenario.requestPanel('DELETE', `internal-squads/${uuid}`);
});
