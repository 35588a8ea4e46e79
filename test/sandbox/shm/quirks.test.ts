import { startSandbox, type Sandbox, type SandboxOptions } from '../../../src/sandbox/sandbox.js';
import { Scenario } from '../../support/scenario/scenario.js';

let sandbox: Sandbox;

async function startScenario(options?: SandboxOptions): Promise<Scenario> {
  sandbox = await startSandbox(options);
  return new Scenario(sandbox.env);
}

afterEach(() => sandbox.close());

describe('SHM quirks that the recordings do not cover', () => {
  it('locks sign-in after five failures, even with the right password, and leaves Basic working', async () => {
    const api = await startScenario();
    const [login, password] = sandbox.env.SHM_ADMIN_AUTH.split(':');
    const getSignInStatus = async (body: object) =>
      (await api.requestShm('POST', '/user/auth', { body })).status;
    for (let attempt = 0; attempt < 5; attempt++)
      expect(await getSignInStatus({ login, password: 'wrong' })).toBe(401);

    expect(await getSignInStatus({ login, password })).toBe(429);
    expect((await new Scenario(sandbox.env).requestShm('GET', '/admin/user')).status).toBe(200);
  });

  it('returns 200 without a session to an admin with a second factor', async () => {
    const api = await startScenario({ adminSecondFactor: true });
    const [login, password] = sandbox.env.SHM_ADMIN_AUTH.split(':');
    const { status, body } = await api.requestShm('POST', '/user/auth', { body: { login, password } });
    expect([status, body.otp_required, body.id]).toEqual([200, 1, undefined]);
  });

  it('echoes the requested limit when it returns fewer rows', async () => {
    const api = await startScenario({ maxPageSize: 30 });
    const { body } = await api.requestShm('GET', '/admin/user/service', { query: { limit: 1000 } });
    expect([body.limit, body.data.length]).toEqual(['1000', 30]);
    expect(body.items).toBeGreaterThan(100);
  });

  it('rejects a URL over 8 KB', async () => {
    const api = await startScenario();
    const filter = { user_id: Array.from({ length: 1200 }, (_, index) => 100_000 + index) };
    expect((await api.requestShm('GET', '/admin/user', { query: { filter } })).status).toBe(414);
  });

  it('matches inside settings case-sensitively, unless by a regular expression', async () => {
    const api = await startScenario();
    const email = sandbox.cases.healthy.email?.toUpperCase();
    const countMatches = async (condition: unknown) => {
      const filter = { '-or': [{ settings: { email: condition } }] };
      return (await api.requestShmRows('GET', '/admin/user', { query: { filter } })).length;
    };
    expect([await countMatches(email), await countMatches({ '-regexp': `(?i)^${email}$` })]).toEqual([0, 1]);
  });

  it('returns every client for an -or of unknown fields', async () => {
    const api = await startScenario();
    const query = { filter: { '-or': [{ email: 'nobody@example.com' }] } };
    expect((await api.requestShm('GET', '/admin/user', { query })).body.items).toBeGreaterThan(150);
  });

  it('rolls back a dry run, except for the consumed id', async () => {
    const api = await startScenario();
    const body = { user_id: sandbox.cases.paidButNotApplied.userId, service_id: 2 };
    const tables = [sandbox.shm.clients, sandbox.shm.services, sandbox.shm.withdrawals, sandbox.shm.spool];
    await api.requestShm('GET', '/healthcheck');
    const before = JSON.stringify(tables.map((table) => table.listRows()));

    const dryRunResult = await api.requestShmRow('PUT', '/admin/service/order', {
      query: { dry_run: 1 },
      body,
    });
    expect(JSON.stringify(tables.map((table) => table.listRows()))).toBe(before);
    const ordered = await api.requestShmRow('PUT', '/admin/service/order', { body });
    expect([dryRunResult.status, ordered.user_service_id]).toEqual([
      'PROGRESS',
      dryRunResult.user_service_id + 1,
    ]);
  });
});
