import { connectHq, registerCleanup } from '../support/hq.js';
import { setDeviceSettings } from '../support/scenario/device-settings.js';
import { ensureWorkingSquad } from '../support/scenario/panel-users.js';
import { generateUniqueName } from '../support/scenario/scenario.js';
import { useSystems } from '../support/systems.js';
import { createUserRecord, readUserRecord } from '../support/user-edits.js';
import { applyWrite, createPlan, UNATTENDED, undoWrite } from '../support/writes.js';

const systems = useSystems({ clients: 0 });
const connectWriter = () => connectHq({ ...systems.env, ...UNATTENDED });

test('a snippet whose protocol is a list, or whose tag is not text, is listed', async () => {
  const { scenario } = systems;
  const name = generateUniqueName();
  const rule = { protocol: ['bittorrent'], outboundTag: 'BLOCK' };
  await scenario.requestPanelData('POST', 'snippets', {
    name,
    snippet: [rule, { tag: 7, protocol: 'freedom' }],
  });
  registerCleanup({ close: () => scenario.requestPanel('DELETE', 'snippets', { name }) });

  const { snippets } = await (await connectWriter()).callTool('subpage_read', { include_snippets: true });
  expect(snippets.items).toContainEqual({ name, entries: [rule, { protocol: 'freedom' }] });
});

test('a move to a squad without inbounds first empties the squad list, which removes the user from the nodes', async () => {
  const { scenario } = systems;
  const hq = await connectWriter();
  const workingUuid = await ensureWorkingSquad(scenario);
  const { uuid } = await scenario.requestPanelData('POST', 'internal-squads', {
    name: generateUniqueName(),
    inbounds: [],
  });
  registerCleanup({ close: () => scenario.requestPanel('DELETE', `internal-squads/${uuid}`) });
  const user = await createUserRecord(scenario, { activeInternalSquads: [workingUuid] });
  const readSquadUuids = async () =>
    (await scenario.requestPanelData('GET', `users/${user.id}`)).activeInternalSquads.map(
      (squad) => squad.uuid,
    );
  const listWrittenSquads = () => hq.remna.writes.map(({ body }) => JSON.parse(body).activeInternalSquads);

  const applied = await applyWrite(hq, 'bulk_ops', {
    action: 'update_squads',
    user_ids: [user.id],
    squad_uuids: [uuid],
  });
  expect(await readSquadUuids()).toEqual([uuid]);
  await undoWrite(hq, applied);
  expect(await readSquadUuids()).toEqual([workingUuid]);
  expect(listWrittenSquads()).toEqual([[], [uuid], [workingUuid]]);
});

test('undoing devices_clear restores the devices of an unlimited user while limits are enforced', async () => {
  const { scenario } = systems;
  const hq = await connectWriter();
  const user = await createUserRecord(scenario, { hwidDeviceLimit: 0 });
  await scenario.addDevice(user);
  await scenario.addDevice(user);
  await setDeviceSettings(scenario, { enabled: true, fallbackDeviceLimit: 1 });
  await expect(scenario.addDevice(user)).rejects.toThrow('A099');
  const countDevices = async () => (await scenario.requestPanelData('GET', `hwid/devices/${user.id}`)).total;

  const applied = await applyWrite(hq, 'subscription_ops', { action: 'devices_clear', user_id: user.id });
  expect(await countDevices()).toBe(0);
  await undoWrite(hq, applied);
  expect(await countDevices()).toBe(2);
  expect(await readUserRecord(scenario, user)).toEqual(user);
});

test('a revoke says that devices stay registered, and they do', async () => {
  const { scenario } = systems;
  const hq = await connectWriter();
  const user = await createUserRecord(scenario);
  await scenario.addDevice(user);
  const plan = await createPlan(hq, 'subscription_ops', { action: 'revoke', user_id: user.id });
  expect(JSON.stringify(plan)).toContain('Registered devices stay');
  await hq.callTool('ops_confirm', { plan_id: plan.plan_id });
  expect((await readUserRecord(scenario, user)).shortUuid).not.toBe(user.shortUuid);
  expect((await scenario.requestPanelData('GET', `hwid/devices/${user.id}`)).total).toBe(1);
});
