import { startSandbox } from '../../src/sandbox/sandbox.js';
import { connectHq, registerCleanup } from '../support/hq.js';
import { applyWrite, UNATTENDED, undoWrite } from '../support/writes.js';

test('a 3.4 host whose only squad is gone is recreated for nobody', async () => {
  const { env, panel } = registerCleanup(await startSandbox({ clients: 0 }));
  const { fleet } = panel;
  const squad = fleet.addSquad({ name: 'Temporary', inboundUuids: [], createdAt: 0 });
  const [host] = fleet.hosts;
  host.settings = { internalSquads: { mode: 'ALLOW_ONLY', squads: [squad.uuid] } };
  const hq = await connectHq({ ...env, ...UNATTENDED });
  const applied = await applyWrite(hq, 'host_cleanup', { uuids: [host.uuid], reason: 'No longer used' });
  fleet.squads.splice(fleet.squads.indexOf(squad), 1);

  // The simulator is 3.3, so the 3.4 rule is validated and stored here.
  hq.remna.interceptSource('POST /api/hosts', async (request, forward) => {
    const { internalSquads } = JSON.parse(request.body);
    if (internalSquads.mode === 'ALLOW_ONLY' && internalSquads.squads.length === 0)
      return { status: 400, body: '{"statusCode":400,"message":"Validation failed","errors":[]}' };
    const response = await forward();
    const copy = fleet.hosts.find(({ uuid }) => uuid === JSON.parse(response.body).response.uuid)!;
    copy.settings = { ...copy.settings, internalSquads };
    return response;
  });
  await undoWrite(hq, applied);
  expect(fleet.hosts.find(({ remark }) => remark === host.remark)).toMatchObject({
    isDisabled: true,
    settings: { internalSquads: { mode: 'EXCLUDE', squads: fleet.squads.map(({ uuid }) => uuid) } },
  });
});
