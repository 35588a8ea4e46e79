import { type Hq, openHq } from '../../support/hq.js';
import { useSandbox } from '../../support/systems.js';

const sandbox = useSandbox({ clients: 0 });
let hq: Hq;
beforeAll(async () => void (hq = await openHq(sandbox.env)));
afterAll(() => hq.close());

function toMember({ userId = null, userServiceId = null, panelUserId = null }: any) {
  return { shm_user_id: userId, user_service_id: userServiceId, remna_user_id: panelUserId };
}

test('each kind of id resolves to the client, the service and the account', async () => {
  const { healthy, legacyPrefix, panelUserMissing, noServices, handMadePanelUser } = sandbox.cases;
  const filters = [
    ['shm_user_ids', 'userId', [healthy, legacyPrefix, panelUserMissing, noServices]],
    ['user_service_ids', 'userServiceId', [healthy, legacyPrefix, panelUserMissing]],
    ['remna_user_ids', 'panelUserId', [healthy, legacyPrefix, handMadePanelUser]],
  ] as const;
  for (const [key, field, cases] of filters) {
    const { count, sample } = await hq.callTool('segment_create', {
      filter: { [key]: cases.map((each) => each[field]) },
    });
    expect(count).toBe(cases.length);
    expect(sample).toEqual(expect.arrayContaining(cases.map(toMember)));
  }
});

test('keys combine with "and", and unknown ids are reported', async () => {
  const { healthy, legacyPrefix } = sandbox.cases;
  const result = await hq.callTool('segment_create', {
    filter: JSON.stringify({
      shm_user_ids: [String(healthy.userId), 9_999_991],
      remna_user_ids: [healthy.panelUserId, healthy.panelUserId, legacyPrefix.panelUserId],
    }),
  });
  expect(result.sample).toEqual([toMember(healthy)]);
  expect(result.unknown_ids).toEqual({ shm_user_ids: { count: 1, sample: [9_999_991] } });
});

test('segment_read pages through the members, and lists the segments', async () => {
  const { healthy, twoServices } = sandbox.cases;
  const { segment_id } = await hq.callTool('segment_create', {
    filter: { shm_user_ids: [twoServices.userId, healthy.userId] },
  });
  const first = await hq.callTool('segment_read', { segment_id, limit: 2 });
  const last = await hq.callTool('segment_read', { segment_id, offset: first.members.next_offset });
  expect([first.count, first.client_count, last.members.next_offset]).toEqual([3, 2, null]);
  expect([...first.members.data, ...last.members.data].map(({ shm_user_id }) => shm_user_id)).toEqual(
    [healthy.userId!, twoServices.userId!, twoServices.userId!].toSorted((a, b) => a - b),
  );
  expect((await hq.callTool('segment_read')).segments.data).toContainEqual(
    expect.objectContaining({ segment_id }),
  );
});

test.each([
  [{}, 'at least one key'],
  [{ shm_user_id: 1 }, 'unknown key "shm_user_id"'],
  [{ shm_user_ids: [] }, 'filter.shm_user_ids must be'],
  [{ shm_user_ids: null }, 'filter.shm_user_ids must be'],
])('the filter %j is refused', async (filter, message) => {
  expect(await hq.expectToolError('segment_create', { filter })).toContain(message);
});
