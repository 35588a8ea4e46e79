import { connectHq } from '../../support/hq.js';
import { useSandbox } from '../../support/systems.js';

const sandbox = useSandbox();
const callTool = async (tool: string, args = {}, env = {}) =>
  (await connectHq({ ...sandbox.env, ...env })).callTool(tool, args);

describe('server_inventory', () => {
  test('finds each gap, and shows only where a server points', async () => {
    const event = sandbox.shm.events.insertRow({
      kind: 'UserService',
      title: 'Lost',
      name: 'BONUS',
      server_gid: 98,
      settings: null,
    });
    const { gaps, servers } = await callTool('server_inventory');
    expect(gaps).toMatchObject({
      groupsWithoutUsableServer: [
        { name: 'Spare', reason: 'disabled' },
        { name: 'Old panel', reason: 'full' },
        { name: 'Linux', reason: 'empty', events: 0 },
        { name: 'Email', reason: 'empty', events: 1 },
      ],
      serversInMissingGroup: [{ name: 'Alerts' }],
      serversAtCapacity: [{ name: 'Old panel', maxServices: 50 }],
      groupTransportMismatch: [{ name: 'Spare', serverTransport: 'ssh', groupTransport: 'http' }],
      panelSquadsMissing: [{ name: 'Old panel' }],
      eventsInMissingGroup: [{ eventId: event.id }],
    });
    expect(servers.map(({ endpoint }) => endpoint).slice(0, 3)).toEqual([
      {
        value: 'https://api.telegram.org',
        droppedPathSegments: 2,
        droppedQuery: false,
        droppedCredentials: false,
      },
      { value: '192.0.2.7', droppedPathSegments: 0, droppedQuery: false, droppedCredentials: true },
      {
        value: 'https://old.example.com',
        droppedPathSegments: 2,
        droppedQuery: true,
        droppedCredentials: true,
      },
    ]);
  });

  test('lists servers and groups from an offset, and checks all of them', async () => {
    const [whole, rest] = [
      await callTool('server_inventory'),
      await callTool('server_inventory', { offset: 1 }),
    ];
    expect(rest).toMatchObject({
      gaps: whole.gaps,
      servers: whole.servers.slice(1),
      groups: whole.groups.slice(1),
    });
  });

  test('withholds missing squads without a panel', async () => {
    const result = await callTool(
      'server_inventory',
      {},
      { REMNA_BASE_URL: undefined, REMNA_API_TOKEN: undefined },
    );
    expect(result).toMatchObject({
      gaps: { panelSquadsMissing: null },
      suppressed: [{ gap: 'panelSquadsMissing' }],
    });
  });
});
