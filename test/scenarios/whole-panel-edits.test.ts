import { connectHq, type Hq } from '../support/hq.js';
import { useSystems } from '../support/systems.js';
import { addDays, createUserRecord, readUserRecords } from '../support/user-edits.js';
import { applyWrite, UNATTENDED, undoWrite } from '../support/writes.js';

// These touch every user of the panel, so nothing else should be using it meanwhile.
const systems = useSystems({ clients: 100 });
let hq: Hq;
let users: any[];

beforeEach(async () => {
  const caps = { HQ_MCP_MAX_BULK_USERS: '10000', HQ_MCP_MAX_DAILY_USERS: '100000' };
  hq = await connectHq({ ...systems.env, ...UNATTENDED, ...caps });
  const kinds = [{}, { status: 'DISABLED', hwidDeviceLimit: 2 }, { trafficLimitStrategy: 'MONTH_ROLLING' }];
  users = await Promise.all(kinds.map((fields) => createUserRecord(systems.scenario, fields)));
});

test.each<[object, (user: any) => object]>([
  [{ action: 'all_update', hwid_device_limit: 99 }, () => ({ hwidDeviceLimit: 99 })],
  [
    { action: 'all_extend_expiration', extend_days: 1 },
    ({ expireAt }) => ({ expireAt: addDays(1, expireAt) }),
  ],
])('%j applies to every user, and is undone per user', async (args, change) => {
  const answer = await applyWrite(hq, 'bulk_ops', args);
  const changed = await readUserRecords(systems.scenario, users);
  await undoWrite(hq, answer);
  expect(changed).toEqual(users.map((user) => ({ ...user, ...change(user) })));
  expect(await readUserRecords(systems.scenario, users)).toEqual(users);
});

test('delete_by_status deletes only the users with that status', async () => {
  const limited = await createUserRecord(systems.scenario, { status: 'LIMITED' });
  const answer = await applyWrite(hq, 'bulk_ops', { action: 'delete_by_status', status: 'LIMITED' });
  expect(answer.plan.before.userIds).toContain(limited.id);
  expect(await readUserRecords(systems.scenario, [limited, ...users])).toEqual([undefined, ...users]);
});

test('all_reset_traffic applies to every user, including MONTH_ROLLING', async () => {
  await applyWrite(hq, 'bulk_ops', { action: 'all_reset_traffic' });
  expect(await readUserRecords(systems.scenario, users)).toEqual(
    users.map((user) => ({ ...user, lastTrafficResetAt: expect.any(String) })),
  );
});
