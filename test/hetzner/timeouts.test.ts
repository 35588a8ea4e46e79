import { setTimeout as sleep } from 'node:timers/promises';
import { applyWrite, RW, UNATTENDED } from '../support/writes.js';
import { createErrorResponse, openProject } from './support.js';

const neverRespond = () => new Promise<undefined>(() => undefined);

describe('a write that gets a 409', () => {
  test("is resent after Hetzner's conflict, and runs once", async () => {
    const { hq, project, server } = await openProject(UNATTENDED);
    hq.hetzner.interceptSource('POST /servers/:id/actions/reboot', async (_, pass) =>
      hq.listWrites().length < 3 ? createErrorResponse(409, 'conflict') : pass(),
    );
    await applyWrite(hq, 'hcloud_server_power', { id: server.id, op: 'reboot' });
    expect([hq.listWrites().length, project.actions.rows.length]).toEqual([3, 1]);
  });

  test.each([
    [createErrorResponse(409, 'conflict'), 4, 'not_applied'],
    [createErrorResponse(409, 'uniqueness_error'), 1, 'not_applied'],
    [createErrorResponse(502, 'conflict'), 1, 'unknown'],
    [{ status: 409, body: '<html>conflict</html>' }, 1, 'unknown'],
  ])('%j is sent %d times, and is %s', async (response, requestCount, status) => {
    const { hq, server } = await openProject(UNATTENDED);
    hq.hetzner.interceptSource('POST /servers/:id/actions/reboot', async () => response);
    await applyWrite(hq, 'hcloud_server_power', { id: server.id, op: 'reboot' }, [status]);
    expect(hq.listWrites()).toHaveLength(requestCount);
  });
});

test.each([
  [429, 'rate_limit_exceeded'],
  [503, 'unavailable'],
])('a %d whose Retry-After exceeds HTTP_MAX_RETRY_DELAY_MS is not retried', async (status, code) => {
  const { hq } = await openProject({ HTTP_MAX_RETRY_DELAY_MS: '999' });
  hq.hetzner.interceptor = async () => ({
    ...createErrorResponse(status, code),
    headers: { 'retry-after': '1' },
  });
  expect(await hq.expectToolError('hcloud_get_pricing')).toContain(code);
  expect(hq.listRequests()).toHaveLength(1);
});

test('HTTP_TIMEOUT_MS covers all attempts', async () => {
  const { hq } = await openProject({ HTTP_TIMEOUT_MS: '1000' });
  // Each attempt is within the timeout, and the third would succeed.
  hq.hetzner.interceptor = async (_, pass) =>
    hq.listRequests().length < 3 ? sleep(600, createErrorResponse(502, 'bad_gateway')) : pass();
  expect(await hq.expectToolError('hcloud_get_pricing')).toContain('handler_failed');
  expect(hq.listRequests().length).toBeLessThan(3);
});

test('ACTION_POLL_TIMEOUT_MS caps timeout_ms, and interval_ms cannot go below a second', async () => {
  const { hq, project, server } = await openProject({
    ...RW,
    ACTION_POLL_TIMEOUT_MS: '1900',
    ACTION_POLL_INTERVAL_MS: undefined,
  });
  project.actions.pollsToFinish = Infinity;
  const { result } = await applyWrite(hq, 'hcloud_server_snapshot', { id: server.id }, ['accepted']);
  hq.hetzner.requests.length = 0;
  const args = { id: result.actions[0].id, timeout_ms: 20_000, interval_ms: 1 };
  expect(await hq.callTool('hcloud_wait_action', args)).toMatchObject({ polling_timed_out: true });
  expect(hq.listRequests().length).toBeLessThanOrEqual(2);
});

test.each(['PAGINATION_TIMEOUT_MS', 'HTTP_TIMEOUT_MS', 'HQ_MCP_CALL_TIMEOUT_MS'])(
  'a page that exceeds %s leaves the pages before it',
  async (variable) => {
    const { hq } = await openProject({ [variable]: '3000' });
    hq.hetzner.interceptor = ({ query }, pass) => (query.get('page') === '2' ? neverRespond() : pass());
    expect(await hq.callTool('hcloud_list_servers', { per_page: 2 })).toMatchObject({
      returned: 2,
      truncated: true,
      pagination: { page: 1, next_page: 2, total_entries: 6 },
    });
  },
);

test('a first page that times out is an error, not an empty list', async () => {
  const { hq } = await openProject({ HTTP_TIMEOUT_MS: '50' });
  hq.hetzner.interceptor = neverRespond;
  expect(await hq.expectToolError('hcloud_list_servers')).toContain('timeout');
});
