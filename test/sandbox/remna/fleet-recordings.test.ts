import {
  createRecordingClock,
  loadRecordings,
  type Recording,
  diffShapes,
} from '../../support/recordings.js';
import { type ServedPanel, servePanel } from './served-panel.js';

const RECORDED_REPORTS = [
  [1, 'HQVPN_101'],
  [3, 'HQVPN_103'],
  [3, 'HQVPN_103'],
  [11, 'HQVPN_1010'],
] as const;

const recordings = loadRecordings('remna', 'fleet-reads');
let panel: ServedPanel;
let simulatedIds: Record<string, string>;

beforeAll(async () => {
  panel = await servePanel({ clock: createRecordingClock('remna') });
  const { fleet, users } = panel.state;
  const [createdAt, nodeUuid] = [panel.state.clock.startedAt, fleet.nodes[0].uuid];
  for (const [id, username] of RECORDED_REPORTS) {
    if (!users.findById(id)) panel.state.addUser({ id, username, expireAt: createdAt });
    fleet.addTorrentReport({ userId: id, nodeUuid, ip: '203.0.113.21', createdAt });
  }
  const { pluginConfig } = (recordings.find(({ note }) => note === 'one')!.response.body as any).response;
  const plugin = fleet.addRecord(fleet.plugins, { name: 'Torrent guard', pluginConfig });
  const { uuid: providerUuid } = fleet.addRecord(fleet.providers, {
    name: 'Cloud',
    loginUrl: null,
    createdAt,
  });
  fleet.addRecord(fleet.billedServers, {
    providerUuid,
    nodeUuid,
    name: null,
    nextBillingAt: createdAt,
    createdAt,
  });
  fleet.addRecord(fleet.bills, { providerUuid, amount: 12.5, billedAt: createdAt });
  fleet.addRecord(fleet.externalSquads, {
    name: 'Reseller',
    templateTypes: [],
    hostOverrides: null,
    responseHeadersAdd: {},
    createdAt,
  });
  simulatedIds = {
    'c2a59d85-ca70-4c11-97ed-027fbaa6160f': plugin.uuid,
    '0264d4ee-058b-4238-856c-4f57cc723e21': nodeUuid,
    'f3842364-ec34-4893-b645-4228a0b2b00a': fleet.profiles[0].uuid,
    '6': '1',
  };
});
afterAll(() => panel.close());

function summarizeResponse({ status, body }: Recording['response']) {
  const { errorCode, message, response = {} } = body as any;
  const { categories, isCompleted, records } = response;
  return {
    status,
    errorCode,
    message,
    categories,
    isCompleted,
    reported: records?.flatMap(({ userId }) => userId ?? []),
  };
}

test.each(recordings.map((each) => [each.note, each] as const))(
  'the panel simulator replays: %s',
  async (_, { request, response }) => {
    const path = request.path.replace(/[^/]+/g, (segment) => simulatedIds[segment] ?? segment);
    const actual = await panel.sendRequest({ ...request, path });

    expect(summarizeResponse(actual)).toEqual(summarizeResponse(response));
    // A geocheck's report is whatever the node sends, and the recorded node sent an empty one.
    const differences = diffShapes(response.body, actual.body).filter(
      (each) => !each.includes('.rawReport.'),
    );
    expect(differences).toEqual([]);
  },
);
