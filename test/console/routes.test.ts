import { randomUUID } from 'node:crypto';
import { chunk, range } from 'es-toolkit';
import { JournalStore } from '../../src/store/journal-store.js';
import { Store } from '../../src/store/store.js';
import { describeEachDatabase } from '../store/storage.js';
import { CliProcess } from '../support/cli.js';
import { createHttpClient, serveHttp } from '../support/http.js';
import { useSandbox } from '../support/systems.js';
import { discardWrites } from '../support/writes.js';
import { serveConsole } from './support.js';

const sandbox = useSandbox({ clients: 0 });
const SESSION = '/v1/console/session';

describeEachDatabase('the console', (createStore) => {
  test('a session works on another replica, only from the console, and until sign-out or expiry', async () => {
    const env = { ...sandbox.env, ...(await createStore()) };
    const [first, second] = [await serveConsole(env), await serveConsole(env)];
    const startSession = async () =>
      (
        await first.as('boris').sendRequest('POST', SESSION, undefined, { origin: 'https://hq.example.com' })
      ).headers.get('set-cookie')!;
    const setCookie = await startSession();
    expect(setCookie).toMatch(/HttpOnly; Secure; SameSite=Strict$/);
    const cookie = setCookie.split(';')[0]!;
    const browser = createHttpClient(second.url, { cookie, 'x-hq-console': '1' });
    expect((await browser.sendRequest('GET', SESSION)).body.caller).toBe('caller:boris');

    const { id } = await first.createCreditPlan(70);
    const approval = `/v1/approvals/${id}/approve`;
    const refusals = [
      await createHttpClient(second.url, { cookie }).sendRequest('POST', approval),
      await browser.sendRequest('POST', approval, undefined, { 'sec-fetch-site': 'same-site' }),
      await browser.sendRequest('POST', '/mcp', {}),
      await browser.sendRequest('POST', SESSION),
      await first.as('bot').sendRequest('POST', SESSION),
    ];
    expect(refusals.map(({ status }) => status)).toEqual([401, 401, 401, 403, 403]);
    expect((await first.confirmPlan(id)).outcome).toBe('approval_required');

    await browser.sendRequest('DELETE', SESSION);
    expect((await browser.sendRequest('GET', SESSION)).status).toBe(401);
    const nextCookie = (await startSession()).split(';')[0]!;
    const database = await first.app.get(Store).getDatabase();
    await database.updateTable('hq_sessions').set({ expires_at: 0 }).execute();
    expect((await browser.sendRequest('GET', SESSION, undefined, { cookie: nextCookie })).status).toBe(401);
  });

  test('the journal has one row for each write, which each filter finds behind newer records', async () => {
    const server = await serveConsole({ ...sandbox.env, ...(await createStore()) });
    const [applied, rejected] = [await server.createCreditPlan(70), await server.createCreditPlan(80)];
    await server.decidePlan('boris', applied.id, 'approve');
    await server.confirmPlan(applied.id);
    await server.confirmPlan(applied.id);
    await server.decidePlan('vera', rejected.id, 'reject', { reason: 'Wrong client' });
    const at = new Date(Date.now() + 60_000).toISOString();
    const refusals = range(300).map(() => ({
      id: randomUUID(),
      at,
      tool: 'host_edit',
      outcome: 'rejected',
      caller: 'caller:Глеб',
    }));
    for (const records of chunk(refusals, 100)) await server.app.get(JournalStore).appendRecords(records);

    const searchWrites = async (filters: Record<string, string>): Promise<any[]> => {
      const path = `/v1/console/writes?${new URLSearchParams(filters).toString()}`;
      const { writes, next } = (await server.as('vera').sendRequest('GET', path)).body;
      return next ? [...writes, ...(await searchWrites({ ...filters, cursor: next.cursor }))] : writes;
    };
    const findIds = async (filters: Record<string, string>) =>
      (await searchWrites(filters)).map(({ id }) => id);
    expect(await searchWrites({ target_type: 'client', target_id: String(applied.userId) })).toMatchObject([
      {
        id: applied.id,
        tool: 'billing_adjust',
        status: 'applied',
        by: 'caller:anna',
        approved_by: 'caller:boris',
      },
    ]);
    expect(await findIds({})).toEqual([
      ...refusals.map(({ id }) => id).toReversed(),
      rejected.id,
      applied.id,
    ]);
    expect(await findIds({ person: ' BORIS ' })).toEqual([applied.id]);
    expect(await findIds({ person: 'глеб' })).toHaveLength(300);
    expect(await findIds({ status: 'rejected' })).toEqual([rejected.id]);
    expect(await findIds({ status: 'applied', person: 'anna' })).toEqual([applied.id]);
    expect(await findIds({ status: 'planned' })).toEqual([]);
    expect(await findIds({ tool: 'billing_adjust', since: at })).toEqual([]);
  });
});

test('every route checks its right', async () => {
  const server = await serveConsole(sandbox.env);
  const id = randomUUID();
  const reads = [
    'plans',
    `plans/${id}/freshness`,
    'writes',
    'attempts',
    `attempts/${id}`,
    'jobs',
    `jobs/${id}`,
    `jobs/${id}/items`,
    'nodes',
  ];
  for (const client of [server.as('clerk'), server.as('bot')]) {
    const responses = await Promise.all([
      ...reads.map((path) => client.sendRequest('GET', `/v1/console/${path}`)),
      client.sendRequest('POST', `/v1/console/attempts/${id}/settle`, { outcome: 'verified' }),
      client.sendRequest('POST', `/v1/approvals/${id}/withdraw`),
    ]);
    expect(new Set(responses.map(({ status }) => status))).toEqual(new Set([403]));
  }
  expect((await server.as('clerk').sendRequest('GET', '/v1/console/overview')).body).toEqual({
    counts: { plans: null, attempts: null, incidents: 0, runningJobs: null, pausedJobs: null },
    caps: null,
  });
});

test('a second approver is told of the first, and an author cannot settle their own write', async () => {
  const server = await serveConsole(sandbox.env);
  const { id } = await server.createCreditPlan(70);
  expect((await server.decidePlan('vera', id, 'withdraw')).body.error.code).toBe('precondition_failed');
  await server.decidePlan('boris', id, 'approve');
  expect((await server.decidePlan('vera', id, 'approve')).body.error.message).toContain(
    'already approved by caller:boris',
  );

  discardWrites(server, 502);
  await server.confirmPlan(id);
  expect((await server.decidePlan('vera', id, 'withdraw')).body.error.code).toBe('plan_used');
  const settlement = await server
    .as('anna')
    .sendRequest('POST', `/v1/console/attempts/${id}/settle`, { outcome: 'not_applied' });
  const { counts, caps } = (await server.as('vera').sendRequest('GET', '/v1/console/overview')).body;
  expect([settlement.status, counts.attempts, caps[0]]).toEqual([
    403,
    1,
    expect.objectContaining({ name: 'amount', used: 70 }),
  ]);
});

test('demo --console serves a page of under 150 kB, and its data only to the printed token', async () => {
  const [, url, token] = await new CliProcess(['demo', '--console'], {}).waitForOutput(
    /Open +(\S+)\/console\s+Token +(\S+)\n/,
  );
  const paths = [
    'console',
    'console/main.js',
    'console/main.css',
    'console/..%2Fmain.js',
    'v1/console/overview',
  ];
  const responses = await Promise.all(paths.map((path) => fetch(`${url}/${path}`)));
  expect(responses.map(({ status }) => status)).toEqual([200, 200, 200, 404, 401]);
  expect(responses[0]!.headers.get('content-security-policy')).toMatch(
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  const sizes = responses.slice(0, 3).map(({ headers }) => Number(headers.get('content-length') ?? NaN));
  expect(sizes.reduce((total, size) => total + size)).toBeLessThan(150_000);

  const operator = createHttpClient(url!, { authorization: `Bearer ${token}` });
  const { counts } = (await operator.sendRequest('GET', '/v1/console/overview')).body;
  const jobs = (await operator.sendRequest('GET', '/v1/console/jobs')).body;
  expect([counts.plans, jobs.total, counts.incidents > 0]).toEqual([4, 1, true]);
});

test('a bot with HQ_MCP_IMAGE_REVISION has no console', async () => {
  const http = await serveHttp({
    ...sandbox.env,
    HQ_MCP_PROFILE: 'bot',
    HQ_MCP_IMAGE_REVISION: 'a'.repeat(40),
    HQ_MCP_DEPLOYMENT_CONFIG_REVISION: '3f0c6a52-5c1e-4b7a-9d3e-0a1b2c3d4e5f',
  });
  for (const path of ['/console', '/console/main.js', SESSION])
    expect((await http.sendRequest('GET', path)).status).toBe(404);
});
