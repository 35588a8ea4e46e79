import { omit } from 'es-toolkit';
import type { PanelState } from '../../../src/sandbox/remna/panel-state.js';
import { createRecordingClock, loadRecordings, diffShapes } from '../../support/recordings.js';
import { type ServedPanel, servePanel } from './served-panel.js';

const RECORDED_SQUADS = {
  main: 'a3eb096f-8a58-43b7-9f36-d43a93c1a143',
  premium: '08bf1cb2-d240-4553-af32-badd413a452a',
};
const GENERATED_FIELDS = ['shortUuid', 'subscriptionUrl', 'vlessUuid', 'trojanPassword', 'ssPassword'];
const TIMESTAMP_FIELDS = ['createdAt', 'updatedAt', 'subRevokedAt', 'lastTrafficResetAt'];

/** Seeds the simulator with the state in a `before` exchange. */
function seedRecordedState(state: PanelState, { devices, ...user }: any) {
  const id = devices ? devices[0].userId : user.id;
  if (state.users.findById(id)) state.deleteUser(id);
  if (devices) {
    state.addUser({ id, username: `owner${id}`, expireAt: '2030-01-01' });
    for (const device of devices) state.addDevice(id, device);
    return;
  }
  if (user.externalSquadUuid) state.fleet.externalSquadUuids.add(user.externalSquadUuid);
  const activeInternalSquads = user.activeInternalSquads.map(({ uuid }) => uuid);
  state.addUser({ ...user, ...user.userTraffic, activeInternalSquads });
}

function summarizeResponse({ status, body }: any) {
  const { errorCode, message, response } = body ?? {};
  const state = response && {
    ...omit(response, [...GENERATED_FIELDS, ...TIMESTAMP_FIELDS, 'userTraffic']),
    used: response.userTraffic?.usedTrafficBytes,
  };
  return { status, errorCode, message, state };
}

describe.each(['users-bulk', 'hwid-removal'])('the panel simulator replays %s', (file) => {
  let panel: ServedPanel;
  beforeAll(async () => {
    panel = await servePanel({ clock: createRecordingClock('remna') });
  });
  afterAll(() => panel.close());

  test.each(loadRecordings('remna', file).map((each) => [each.note, each] as const))(
    '%s',
    async (note, original) => {
      const { squads, clock } = panel.state;
      const { request, response } = JSON.parse(
        JSON.stringify(original)
          .replaceAll(RECORDED_SQUADS.main, squads.main.uuid)
          .replaceAll(RECORDED_SQUADS.premium, squads.premium.uuid),
      );
      if (note.startsWith('before:')) seedRecordedState(panel.state, response.body.response);
      clock.advanceTime(100);

      const actual = await panel.sendRequest(request);

      expect(summarizeResponse(actual)).toEqual(summarizeResponse(response));
      expect(diffShapes(response.body, actual.body)).toEqual([]);
    },
  );
});
