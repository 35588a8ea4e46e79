import { once } from 'node:events';
import { createServer } from 'node:http';
import { pick, range } from 'es-toolkit';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { registerCleanup, getWarningCodes, connectHq } from '../../support/hq.js';
import { useSandbox } from '../../support/systems.js';
import { expectNoSpuriousEntries } from '../report-faults.js';

const sandbox = useSandbox();
const getPanelOnlyEnv = () => pick(sandbox.env, ['REMNA_BASE_URL', 'REMNA_API_TOKEN']);

describe('abuse_report', () => {
  test('finds each kind of abuse, and names the client', async () => {
    const { complete, findings, suspects, hook } = await (
      await connectHq(sandbox.env)
    ).callTool('abuse_report');
    expect([complete, hook]).toEqual([true, 'not_configured']);
    expect(findings).toMatchObject({
      repeated_trial: 4,
      shared_device: 3,
      device_outlier: 1,
      traffic_outlier: 1,
    });
    expect(findings.torrent_reports).toBeGreaterThan(0);
    expect(suspects.data[0]).toMatchObject({
      shm_user_id: expect.any(Number),
      evidence: expect.arrayContaining([expect.objectContaining({ kind: 'repeated_trial', trials: 3 })]),
    });
  });

  test("suspects neither one client's own accounts, nor devices that were sold, nor changing addresses", async () => {
    const { shm, panel, cases, env } = registerCleanup(await startSandbox());
    const hq = await connectHq(env);
    const { findings } = await hq.callTool('abuse_report');
    const own = shm.services.findRows('user_id', cases.twoServices.userId);
    const accounts = own.flatMap(
      (service) => panel.users.findByUsername(`HQVPN_${service.user_service_id}`) ?? [],
    );
    expect(accounts).toHaveLength(2);
    for (const { id } of accounts) panel.addDevice(id, { hwid: 'EXAMPLE-HWID-OWN' });
    panel.updateUser(accounts[0].id, { hwidDeviceLimit: 20 });
    for (const host of range(12)) panel.addDevice(accounts[0].id, { requestIp: `203.0.113.${host}` });
    expect((await hq.callTool('abuse_report')).findings).toEqual(findings);
  });

  test('finds a device shared across pages and among many accounts', async () => {
    const { panel, env } = registerCleanup(await startSandbox({ clients: 0 }));
    const hq = await connectHq(env);
    const { findings } = await hq.callTool('abuse_report');
    for (const serial of range(1100)) {
      const { id } = panel.addUser({ username: `farm${serial}`, expireAt: Date.now() });
      panel.addDevice(id, serial % 5 === 0 ? { hwid: 'EXAMPLE-HWID-FARM' } : {});
    }
    expect((await hq.callTool('abuse_report')).findings.shared_device).toBe(findings.shared_device + 220);
  });

  test('does not count zero offenders when no detector has data', async () => {
    const { panel, env } = registerCleanup(await startSandbox({ clients: 0 }));
    const hq = await connectHq(env);
    const createResponder = (response: object) => async () => ({
      status: 200,
      body: JSON.stringify({ response }),
    });
    hq.remna.interceptSource(
      'GET /api/node-plugins/torrent-blocker',
      createResponder({ records: [], total: 0 }),
    );
    expect((await hq.callTool('abuse_report')).findings.torrent_reports).toBe(0);
    panel.fleet.plugins.length = 0;
    const report = await hq.callTool('abuse_report');
    expect(report).toMatchObject({ complete: false, findings: { torrent_reports: null } });
    expect(getWarningCodes(report)).toEqual(['torrent_blocker_not_installed']);

    const stats = { totalHwidDevices: 0, totalUniqueDevices: 0, averageHwidDevicesPerUser: 0 };
    const noDevices = createResponder({ stats, byPlatform: [], users: [], total: 0 });
    hq.remna.interceptor = (request, pass) => (request.path.includes('/hwid/') ? noDevices() : pass());
    expect((await hq.callTool('abuse_report')).findings).toMatchObject({
      shared_device: null,
      device_outlier: null,
      repeated_trial: expect.any(Number),
    });
  });

  test('leaves trials unknown without SHM', async () => {
    const report = await (await connectHq(getPanelOnlyEnv())).callTool('abuse_report');
    expect(report.findings).toMatchObject({ repeated_trial: null, shared_device: 3 });
    expect(getWarningCodes(report)).toContain('shm_absent');
  });

  test('calls the hook only with a token, at most five times, and tolerates its failure', async () => {
    const tokens: unknown[] = [];
    const server = createServer((request, response) => {
      tokens.push(request.headers['x-guard-token']);
      response.writeHead(tokens.length === 2 || request.url !== '/report' ? 403 : 200).end('{"abusers":[7]}');
    });
    await once(registerCleanup(server).listen(0, '127.0.0.1'), 'listening');
    const env = {
      ...getPanelOnlyEnv(),
      HQ_MCP_TUNNEL_ABUSE_URL: `http://127.0.0.1:${(server.address() as any).port}`,
    };
    expect((await (await connectHq(env)).callTool('abuse_report')).hook).toBe('not_configured');

    const hq = await connectHq({ ...env, HQ_MCP_GUARD_HOOK_TOKEN: 'EXAMPLE-guard-token' });
    const reports: any[] = [];
    for (const _ of range(6)) reports.push(await hq.callTool('abuse_report'));
    expect(reports[0].report).toEqual({ abusers: [7] });
    expect(reports[1]).toMatchObject({ report: null, degraded: [{ reason: 'credentials_rejected' }] });
    expect(getWarningCodes(reports[5])).toContain('hook_rate_limited');
    expect(reports[5].findings).toEqual(reports[0].findings);
    expect(tokens).toEqual(Array(5).fill('EXAMPLE-guard-token'));
  });

  test('turns no failed source into a suspect', async () => {
    const listEntries = ({ suspects }) => suspects?.data.flatMap(({ evidence }) => evidence) ?? [];
    await expectNoSpuriousEntries(sandbox.env, 'abuse_report', listEntries, /^suspects/);
  }, 300_000);
});
