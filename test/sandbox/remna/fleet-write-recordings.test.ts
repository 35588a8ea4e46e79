import {
  createRecordingClock,
  loadRecordings,
  type Recording,
  diffShapes,
} from '../../support/recordings.js';
import { type ServedPanel, servePanel } from './served-panel.js';

const HALF_CREATED_NODE = '6b91a33f-3a80-4717-b567-b8bc60908aa7';

let panel: ServedPanel;
let simulatedIds: Record<string, string>;

beforeAll(async () => {
  panel = await servePanel({ clock: createRecordingClock('remna') });
  const { fleet } = panel.state;
  const [reality, hysteria] = fleet.profiles;
  const secondInbound = { ...reality.inbounds[0], uuid: fleet.generateUuid() };
  reality.inbounds.push(secondInbound);
  const [retainedNode] = fleet.nodes.splice(0).slice(-1);
  fleet.nodes.push(retainedNode);
  simulatedIds = {
    'f3842364-ec34-4893-b645-4228a0b2b00a': reality.uuid,
    'd57aa451-7895-406f-9bba-8fa114d8b7b8': reality.inbounds[0].uuid,
    '5a20698e-c708-476e-8bc2-10358b74b1b6': secondInbound.uuid,
    '44d8a64a-4c88-46da-a383-ea0f5a50d9f5': hysteria.inbounds[0].uuid,
    '0264d4ee-058b-4238-856c-4f57cc723e21': retainedNode.uuid,
    '2bcf51e6-8493-4d76-9e50-5a3199f6456b': retainedNode.uuid,
  };
});
afterAll(() => panel.close());

function summarizeResponse({ status, body }: Recording['response']) {
  const { errorCode, message, response = {} } = (body ?? {}) as any;
  return {
    status,
    errorCode,
    message,
    name: response.name ?? response.remark,
    isDisabled: response.isDisabled,
  };
}

test.each(loadRecordings('remna', 'fleet-writes').map((each) => [each.note, each] as const))(
  'the panel simulator replays: %s',
  async (_, { request, response }) => {
    const translated = JSON.stringify(request).replace(/[\da-f-]{36}/g, (uuid) => simulatedIds[uuid] ?? uuid);
    const actual = await panel.sendRequest(JSON.parse(translated));
    if (response.status === 201)
      simulatedIds[(response.body as any).response.uuid] = (actual.body as any).response.uuid;
    if (summarizeResponse(response).errorCode === 'A124')
      simulatedIds[HALF_CREATED_NODE] = panel.state.fleet.nodes.at(-1)!.uuid;

    expect(summarizeResponse(actual)).toEqual(summarizeResponse(response));
    // A new plugin's default config is not simulated.
    const differences = diffShapes(response.body, actual.body).filter(
      (each) => !each.includes('.pluginConfig.'),
    );
    expect(differences).toEqual([]);
  },
);
