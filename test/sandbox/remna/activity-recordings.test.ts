import { pick } from 'es-toolkit';
import {
  createRecordingClock,
  loadRecordings,
  type Recording,
  diffShapes,
} from '../../support/recordings.js';
import { type ServedPanel, servePanel } from './served-panel.js';

let panel: ServedPanel;

beforeAll(async () => {
  panel = await servePanel({ clock: createRecordingClock('remna') });
  const { state } = panel;
  const yesterday = panel.state.clock.startedAt - 86_400_000;
  for (const id of [1, 2, 3, 7, 11]) {
    state.addUser({
      id,
      username: `HQVPN_${id}`,
      expireAt: '2099-01-01',
      activeInternalSquads: [state.squads.main.uuid],
    });
    if (id === 7) continue;
    state.addDevice(id, { hwid: 'EXAMPLE-HWID-0001', platform: 'iOS', userAgent: 'Happ/3.1.0' });
    state.requests.addRequest(id, yesterday, { userAgent: 'Happ/3.1.0', requestIp: '203.0.113.21' });
    state.usage.addUsage(id, state.fleet.nodes[0].uuid, yesterday, id * 1000);
    state.connections.addConnection(id, state.fleet.nodes[0].uuid, '203.0.113.11', yesterday);
  }
  state.snippets.push(...(findRecording('/api/snippets').response.body as any).response.snippets);
});
afterAll(() => panel.close());

const RECORDINGS = loadRecordings('remna', 'activity');
const findRecording = (path: string) => RECORDINGS.find(({ request }) => request.path === path)!;

function withSimulatedIds(recording: Recording): Recording {
  const { fleet, squads } = panel.state;
  return JSON.parse(
    JSON.stringify(recording)
      .replaceAll('0264d4ee-058b-4238-856c-4f57cc723e21', fleet.nodes[0].uuid)
      .replaceAll(
        '7731e64d-d703-4f47-9f99-541add26f8fa',
        fleet.nodes.find((node) => node.condition === 'disconnected')!.uuid,
      )
      .replaceAll('a3eb096f-8a58-43b7-9f36-d43a93c1a143', squads.main.uuid),
  );
}

/** Includes errors, job state and which lists are empty, because an empty list matches any shape. */
function summarizeResponse({ status, body }: Recording['response']) {
  const { message, errorCode, errors, response = {} } = body as any;
  const fields = Object.entries({ ...response, ...response.result });
  return {
    status,
    message,
    errorCode,
    errors: errors?.map((error) => pick(error, ['code', 'path'])),
    ...pick(response, ['jobId', 'isCompleted', 'isFailed', 'categories', 'hasMore']),
    success: response.result?.success,
    empty: fields
      .filter(([, value]) => Array.isArray(value) && value.length === 0)
      .map(([name]) => name)
      .sort(),
  };
}

test.each(RECORDINGS.map((each) => [each.request.path, each.note, each] as const))(
  '%s: %s',
  async (_path, note, original) => {
    const { request, response } = withSimulatedIds(original);
    const { connections, fleet } = panel.state;
    connections.failingNodeUuids.clear();
    if (note.includes('every node answers 500'))
      for (const { uuid } of fleet.nodes) connections.failingNodeUuids.add(uuid);

    const actual = await panel.sendRequest(request);

    expect(summarizeResponse(actual)).toEqual(summarizeResponse(response));
    expect(
      diffShapes(response.body, actual.body).filter((each) => !each.includes('platforms.android')),
    ).toEqual([]);
  },
);
