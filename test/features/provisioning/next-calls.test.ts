import type { SeededCaseName } from '../../../src/sandbox/seeded-cases.js';
import { rewriteJsonResponse } from '../../support/faults.js';
import { getWarningCodes, connectHq } from '../../support/hq.js';
import { useSandbox } from '../../support/systems.js';
import { waitUntil } from '../../support/wait-until.js';
import { applyWrite, UNATTENDED } from '../../support/writes.js';

const [sandbox, unmodifiedSandbox] = [useSandbox(), useSandbox()];

test.each<SeededCaseName>([
  'fakeSuccess',
  'neverSucceeded',
  'noSpoolTask',
  'panelUserMissing',
  'pausedTask',
  'storageMissing',
  'staleStoredLink',
  'panelDisabled',
  'panelExpired',
  'quotaExhausted',
  'paidButNotApplied',
])('following `next` repairs %s', async (name) => {
  const hq = await connectHq({ ...sandbox.env, ...UNATTENDED });
  const diagnoseClient = () => hq.callTool('client_diagnose', { query: sandbox.cases[name].login });
  // A recreated account can need its link stored as a second step.
  for (
    let steps = 0, { verdict, next } = await diagnoseClient();
    verdict !== 'ok' && steps < 2;
    steps++, { verdict, next } = await diagnoseClient()
  ) {
    await applyWrite(hq, next[0].tool, next[0].arguments, ['verified', 'accepted', 'partial']);
    await waitUntil(async () => (await diagnoseClient()).verdict !== 'provisioning_in_progress');
  }
  expect((await diagnoseClient()).verdict).toBe('ok');
});

test.each<SeededCaseName>(['stuckTask', 'noSquad', 'noReachableNode', 'deviceLimitReached', 'notPaid'])(
  'in ro, every call that %s suggests can be made',
  async (name) => {
    const hq = await connectHq(sandbox.env);
    const { next } = await hq.callTool('client_diagnose', { query: sandbox.cases[name].login });
    expect(next).not.toEqual([]);
    for (const { tool, arguments: args } of next)
      expect(await hq.callTool(tool, args)).toHaveProperty('degraded', []);
  },
);

test('a failed task names the field that the panel refused and where its template is', async () => {
  const hq = await connectHq(unmodifiedSandbox.env);
  const errors = [{ path: ['expireAt'], message: 'Invalid ISO datetime' }];
  hq.shm.interceptSource(
    'GET /admin/spool/history',
    rewriteJsonResponse(({ data }) =>
      data.forEach((task) => {
        task.response.response = { message: 'Validation failed', errors };
        task.event.settings.template_id = 'vpn_create';
      }),
    ),
  );
  const { services, next } = await hq.callTool('client_diagnose', {
    query: unmodifiedSandbox.cases.fakeSuccess.login,
  });
  expect(services[0].task.error).toContain('expireAt (Invalid ISO datetime)');
  expect(next[0]).toMatchObject({ tool: 'template_read', arguments: { id: 'vpn_create' } });
});

test('reprovisioning is not suggested where SHM has no event to run', async () => {
  const hq = await connectHq({ ...unmodifiedSandbox.env, ...UNATTENDED });
  hq.shm.interceptSource(
    'GET /admin/service/event',
    rewriteJsonResponse((json) => Object.assign(json, { data: [], items: 0 })),
  );
  const result = await hq.callTool('client_diagnose', { query: unmodifiedSandbox.cases.noSpoolTask.login });
  expect([getWarningCodes(result), result.next.map(({ tool }) => tool)]).toEqual([
    ['no_create_event'],
    ['service_inspect', 'sync_audit'],
  ]);
});

test('a repair is suggested for an active account that expires before its service', async () => {
  const hq = await connectHq({ ...unmodifiedSandbox.env, ...UNATTENDED });
  hq.shm.interceptSource(
    'GET /admin/user/service',
    rewriteJsonResponse(({ data }) => (data[0].expire = '2099-01-01 00:00:00')),
  );
  expect(
    await hq.callTool('client_diagnose', { query: unmodifiedSandbox.cases.healthy.login }),
  ).toMatchObject({
    verdict: 'ok',
    next: [{ tool: 'sync_repair', arguments: { bucket: 'expiryDrift' } }],
  });
});
