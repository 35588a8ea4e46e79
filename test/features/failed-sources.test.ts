import type { SeededCaseName } from '../../src/sandbox/seeded-cases.js';
import { type FaultResult, injectSourceFaults, listProblems } from '../support/faults.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox({ clients: 60 });

const OUTAGES = ['HTTP 500', 'timeout', 'closed socket', 'HTML with 200', 'HTML with 404'];
const [SERVICES, QUEUE, HISTORY] = [
  'GET /admin/user/service',
  'GET /admin/spool',
  'GET /admin/spool/history',
];
const [STORAGE, USERS, CONFIG] = [
  'GET /admin/storage/manage/:id',
  'GET /api/users',
  'GET /admin/config/remnawave',
];
/** The listing alone proves that a client has no row, so no value is then read. */
const STORAGE_NAMES = 'GET /admin/storage/manage';
const CONNECTIVITY_ROUTES = ['GET /api/nodes', 'GET /api/hosts', 'GET /api/users/:id/accessible-nodes'];

/** An unchanged verdict is not enough: while a source that it needs is out, it must not be given. */
function listRequiredSources(breakages: FaultResult[], isWithheld: (result: any) => boolean) {
  const outages = breakages.filter(({ fault }) => OUTAGES.includes(fault));
  const sources = [...new Set(outages.map(({ source }) => source))];
  return sources.filter((source) =>
    outages.every((each) => each.source !== source || isWithheld(each.result)),
  );
}

const isIndeterminate = (result) => result.verdict === 'indeterminate';

test.each<[SeededCaseName, string[]]>([
  ['healthy', [SERVICES, QUEUE, STORAGE, USERS, CONFIG]],
  ['fakeSuccess', [SERVICES, QUEUE, HISTORY, STORAGE_NAMES, USERS, CONFIG]],
  ['storageMissing', [SERVICES, STORAGE_NAMES, USERS]],
  ['panelUserMissing', [SERVICES, STORAGE, USERS]],
  ['noServices', [SERVICES, 'GET /admin/user']],
])(
  'provisioning_diagnose of %s',
  async (name, needed) => {
    const args = { shm_user_id: sandbox.cases[name].userId };
    const breakages = await injectSourceFaults(sandbox.env, 'provisioning_diagnose', args, {
      eachField: name === 'fakeSuccess',
    });
    expect(listProblems(breakages)).toEqual([]);
    expect(listRequiredSources(breakages, isIndeterminate)).toEqual(expect.arrayContaining(needed));
  },
  180_000,
);

test.each<[SeededCaseName, string[]]>([
  ['deviceLimitReached', ['GET /admin/user', SERVICES, STORAGE, USERS, 'GET /api/hwid/devices/:id']],
  ['healthy', ['GET /admin/user', SERVICES, QUEUE, STORAGE, USERS, ...CONNECTIVITY_ROUTES]],
  ['stuckTask', [SERVICES, QUEUE]],
])(
  'client_diagnose of %s',
  async (name, needed) => {
    const args = { query: String(sandbox.cases[name].userId) };
    const breakages = await injectSourceFaults(sandbox.env, 'client_diagnose', args, {
      eachField: name === 'healthy',
    });
    expect(listProblems(breakages)).toEqual([]);
    expect(listRequiredSources(breakages, isIndeterminate)).toEqual(expect.arrayContaining(needed));
  },
  180_000,
);

test('client_diagnose never says that there is no such client while a source fails', async () => {
  const breakages = await injectSourceFaults(sandbox.env, 'client_diagnose', { query: 'nobody@example.org' });
  expect(listProblems(breakages)).toEqual([]);
  expect(listRequiredSources(breakages, isIndeterminate)).toEqual(
    expect.arrayContaining(['GET /admin/user', USERS]),
  );
});

test.each(['email', 'subscriptionUrl'] as const)(
  'client_resolve by %s',
  async (field) => {
    // A list of matches may be short, as long as its count is then unknown.
    const variablePaths = /\.(matches|exact_match_types|paths)$/;
    const breakages = await injectSourceFaults(
      sandbox.env,
      'client_resolve',
      { query: sandbox.cases.healthy[field] },
      { mayDiffer: variablePaths },
    );
    expect(listProblems(breakages)).toEqual([]);
    for (const { result } of breakages) {
      for (const { count, matches } of [result.shm, result.remna])
        expect([count, matches.length]).not.toEqual([1, 0]);
    }
  },
  180_000,
);

test('client_overview', async () => {
  const args = { shm_user_id: sandbox.cases.healthy.userId };
  const breakages = await injectSourceFaults(sandbox.env, 'client_overview', args);
  expect(listProblems(breakages)).toEqual([]);
  expect(listRequiredSources(breakages, ({ exists }) => exists === null)).toContain('GET /admin/user');
}, 180_000);

test('sync_audit', async () => {
  const breakages = await injectSourceFaults(sandbox.env, 'sync_audit', {}, { eachField: true });
  expect(listProblems(breakages)).toEqual([]);
  expect(listRequiredSources(breakages, ({ counts }) => !('missingPanelUser' in counts))).toEqual(
    expect.arrayContaining([SERVICES, USERS, 'GET /api/users/stream', CONFIG]),
  );
  expect(listRequiredSources(breakages, ({ counts }) => !('blockedButActiveInPanel' in counts))).toContain(
    'GET /admin/user',
  );
}, 180_000);

test('platform_probe', async () => {
  // Here a failure is itself the finding, and a failed probe request is reported as an unknown capability.
  const variablePaths =
    /\.(reachable|live|shm\.filter|youngestUptimeSeconds)$|healthcheck|GET \/admin\/user$/;
  expect(
    listProblems(await injectSourceFaults(sandbox.env, 'platform_probe', {}, { mayDiffer: variablePaths })),
  ).toEqual([]);
}, 180_000);
