import { range } from 'es-toolkit';
import { type PanelOptions, PanelState, type UserView } from '../../../src/sandbox/remna/panel-state.js';
import { diffShapes } from '../../support/recordings.js';
import { type ServedPanel, servePanel } from './served-panel.js';

const expireAt = '2099-01-01T00:00:00Z';

interface Page {
  users: UserView[];
  nextCursor: string | null;
}

describe('the served panel', () => {
  let panel: ServedPanel;

  async function serveUsers(count: number, options?: PanelOptions): Promise<void> {
    panel = await servePanel(options);
    for (const n of range(1, count + 1))
      panel.state.addUser({ username: `HQVPN_${n}`, expireAt, telegramId: n });
  }

  async function readPayload<Payload = Page>(path: string, query?: Record<string, string>): Promise<Payload> {
    const { body } = await panel.sendRequest({ path: `/api/${path}`, query });
    return (body as { response: Payload }).response;
  }

  afterEach(() => panel.close());

  test('silently caps the page size', async () => {
    await serveUsers(30, { maxPageSize: 10 });
    expect((await readPayload('users', { size: '1000' })).users).toHaveLength(10);
    expect(await readPayload('users/stream', { size: '1000' })).toMatchObject({
      nextCursor: '10',
      hasMore: true,
    });
  });

  test('returns 431 when a filter exceeds the URL size limit', async () => {
    await serveUsers(1);
    const getResponseStatus = async (names: number) => {
      const value = range(names).map((n) => `HQVPN_${100_000 + n}`);
      const query = {
        filters: JSON.stringify([{ id: 'username', value }]),
        filterModes: '{"username":"equals"}',
      };
      return (await panel.sendRequest({ path: '/api/users', query })).status;
    };
    expect([await getResponseStatus(700), await getResponseStatus(800)]).toEqual([200, 431]);
  });

  test('loses users when paging by a column with ties', async () => {
    await serveUsers(300);
    const sorting = '[{"id":"status","desc":false}]';
    const pages = await Promise.all(
      ['0', '100', '200'].map((start) => readPayload('users', { start, size: '100', sorting })),
    );
    expect(new Set(pages.flatMap((page) => page.users.map((user) => user.id))).size).toBeLessThan(300);
  });

  test('limits a user over quota at the next traffic sweep', async () => {
    await serveUsers(0);
    panel.state.addUser({ username: 'heavy', expireAt, trafficLimitBytes: 10, usedTrafficBytes: 10 });
    expect(await readPayload('users/1')).toMatchObject({ status: 'ACTIVE' });
    panel.state.clock.advanceTime(45_000);
    expect(await readPayload('users/1')).toMatchObject({ status: 'LIMITED' });
  });

  test('gives one squad nothing but a disconnected node', async () => {
    await serveUsers(1);
    panel.state.updateUser(1, { activeInternalSquads: [panel.state.squads.nodeDown.uuid] });
    const { activeNodes } = await readPayload<{ activeNodes: { uuid: string }[] }>(
      'users/1/accessible-nodes',
    );
    const nodes = await readPayload<{ uuid: string }[]>('nodes');
    expect(nodes.filter((node) => activeNodes.some(({ uuid }) => uuid === node.uuid))).toMatchObject([
      { isConnected: false, isDisabled: false },
    ]);
  });

  test('streams the end of 200,000 users, over a deleted one', async () => {
    await serveUsers(200_000);
    panel.state.deleteUser(199_999);
    const page = await readPayload('users/stream', { cursor: '199997' });
    expect(page.users.map((user) => user.id)).toEqual([199_998, 200_000]);
    expect(page.nextCursor).toBeNull();
  });
});

describe('the panel state', () => {
  test('keeps its indexes through changes and deletion', () => {
    const state = new PanelState();
    const squad = state.squads.main.uuid;
    const first = state.addUser({
      username: 'first',
      expireAt,
      telegramId: 7,
      activeInternalSquads: [squad],
    });
    const second = state.addUser({ username: 'second', expireAt, telegramId: 8 });

    state.updateUser(second.id, { telegramId: 7, activeInternalSquads: [squad] });
    expect([state.users.findByTelegramId(7), state.users.findByTelegramId(8)]).toEqual([[first, second], []]);
    expect(state.users.countSquadMembers(squad)).toBe(2);

    state.deleteUser(first.id);
    expect(state.users.findByTelegramId(7)).toEqual([second]);
    expect(state.users.findByUsername('first')).toBeUndefined();
    expect(state.users.countSquadMembers(squad)).toBe(1);
  });

  test.each([undefined, 'EXAMPLE-chosen-link'])(
    'invalidates a subscription link only on a full revocation (%s)',
    (shortUuid) => {
      const state = new PanelState();
      const user = state.addUser({ username: 'owner', expireAt, shortUuid });
      const original = state.renderUser(user);

      state.revokeUser(user.id, { revokeOnlyPasswords: true });
      expect(state.users.findByShortUuid(original.shortUuid)).toBe(user);
      expect(state.renderUser(user).trojanPassword).not.toBe(original.trojanPassword);

      state.revokeUser(user.id);
      expect(state.users.findByShortUuid(original.shortUuid)).toBeUndefined();
      expect(state.users.findByShortUuid(state.renderUser(user).shortUuid)).toBe(user);
    },
  );
});

test('diffShapes reports missing, extra and retyped fields, and accepts null', () => {
  const recorded = { kept: null, rows: [{ id: 1, name: 'a' }] };
  expect(diffShapes(recorded, { kept: 5, rows: [{ id: '1', title: 'a' }] })).toEqual([
    '$.rows[].id: recorded number, got string',
    '$.rows[].name: missing',
    '$.rows[].title: not in the recording',
  ]);
});
