import { createApplicationContext } from '../../../src/cli/application-context.js';
import { toNodeResource } from '../../../src/features/monitoring/finding.js';
import { SilenceService } from '../../../src/features/monitoring/incidents/silence.service.js';
import { McpModule } from '../../../src/mcp/mcp.module.js';
import { Settings } from '../../../src/settings/settings.js';
import { registerCleanup } from '../../support/hq.js';
import { expectSafeResult } from '../../support/result-assertions.js';
import { createPlan } from '../../support/writes.js';
import { addHostedNode, type Fixture, interceptWrites, useLifecycle } from './support.js';

const lifecycle = useLifecycle();
const { runJob, startJob, finishJob } = lifecycle;
const HOUR_MS = 3_600_000;

const formatTimeAfter = (milliseconds: number) => new Date(Date.now() + milliseconds).toISOString();
const isSilenced = async ({ node }: Fixture, hq = lifecycle.hq) =>
  (await hq.app.get(SilenceService).readSilences())({
    resource: toNodeResource(node),
    findings: [{}],
  } as any) !== undefined;

describe('node_provision', () => {
  test('enables the cloned hosts once the node is connected, and node_retire removes it all', async () => {
    const { hq, sandbox } = lifecycle;
    const { fleet } = sandbox.panel;
    const model = addHostedNode(sandbox);
    model.node.pluginUuid = fleet.plugins[0].uuid;
    sandbox.hetzner.bootDurationMs = 120_000;
    lifecycle.blockAddresses(model.newIps[0]);
    const name = `N'$(x): "1"`;
    const hostCount = fleet.hosts.length;
    const jobId = await startJob('node_provision', { name, location: 'HEL1', like: model.name });
    while ((await lifecycle.runSlice(jobId)).waitMs === 0);
    const node = fleet.nodes.at(-1)!;
    expect([node.name, node.condition, fleet.hosts.length]).toEqual([name, 'disconnected', hostCount]);

    const job = await finishJob(jobId);
    expectSafeResult(job);
    const address = model.newIps[1];
    expect(job.status).toBe('completed');
    expect(node).toMatchObject({
      address,
      condition: 'connected',
      countryCode: 'FI',
      pluginUuid: model.node.pluginUuid,
    });
    expect(fleet.hosts.slice(hostCount)).toMatchObject(
      [1, 2].map((number) => ({
        remark: `${name} ${number}`,
        address,
        isDisabled: false,
        sni: model.ipHost.sni,
        nodeUuids: [node.uuid],
      })),
    );
    const server = sandbox.hetzner.servers.rows.at(-1)!;
    expect([server.name, sandbox.hetzner.userData.get(server)!.includes('$(x)')]).toEqual([
      expect.stringMatching(/^n-x-1-\w{8}$/),
      false,
    ]);
    expect(sandbox.hetzner.firewalls.rows.at(-1)).toMatchObject({
      applied_to: [{ server: { id: server.id } }],
      rules: [
        { port: '2222', source_ips: ['127.0.0.1/32'] },
        { port: '443', source_ips: ['0.0.0.0/0', '::/0'] },
        { protocol: 'icmp' },
      ],
    });

    expect((await runJob('node_retire', { node: name })).status).toBe('completed');
    expect([fleet.nodes.includes(node), fleet.hosts.length]).toEqual([false, hostCount]);
    model.expectServingOn(model.oldIp);
    expectSafeResult(await hq.callTool('ops_audit'));
  });

  test('deletes all that it created when its last step fails', async () => {
    const { hq, sandbox } = lifecycle;
    const model = addHostedNode(sandbox);
    const before = structuredClone([sandbox.panel.fleet.nodes, sandbox.panel.fleet.hosts]);
    interceptWrites(hq, ({ number, forward, refuse }) => (number === 8 ? refuse() : forward()));
    const job = await runJob('node_provision', { name: 'NEW-2', location: 'fsn1', like: model.name });
    expect([job.status, job.reason.message, job.sequence.paid_resources]).toEqual([
      'failed',
      expect.stringContaining('Enable host'),
      [],
    ]);
    expect([sandbox.panel.fleet.nodes, sandbox.panel.fleet.hosts]).toEqual(before);
    model.expectServingOn(model.oldIp);
  });

  test.each([
    [{ name: 'de-1', like: 'DE-2' }, 'already has name'],
    [{ name: 'NEW-3', like: 'US-1' }, 'none to clone'],
  ])('refuses %j', async (args, text) => {
    expect(await lifecycle.hq.expectToolError('node_provision', { location: 'fsn1', ...args })).toContain(
      text,
    );
  });
});

describe('node_maintenance', () => {
  test('restores only what it changed, also after a restart', async () => {
    const { hq, sandbox } = lifecycle;
    const fixture = addHostedNode(sandbox);
    const { name, node, ipHost, nameHost } = fixture;
    const { plan_id } = await createPlan(hq, 'node_maintenance', {
      node: name,
      until: formatTimeAfter(HOUR_MS),
    });
    nameHost.isDisabled = true;
    await hq.callTool('ops_confirm', { plan_id });
    while ((await lifecycle.runSlice(plan_id)).waitMs === 0);
    lifecycle.advanceTime(HOUR_MS - 300_000);
    await lifecycle.runSlice(plan_id);
    expect([node.condition, ipHost.isDisabled, await isSilenced(fixture)]).toEqual(['disabled', true, true]);

    const app = registerCleanup(await createApplicationContext(Settings.parseEnvironment(hq.env), McpModule));
    expect((await finishJob(plan_id, { ...hq, app })).status).toBe('completed');
    expect([node.condition, ipHost.isDisabled, nameHost.isDisabled, await isSilenced(fixture)]).toEqual([
      'connected',
      false,
      true,
      false,
    ]);
  });

  test('keeps the hosts disabled while the node does not come back', async () => {
    const { name, node, ipHost, server } = addHostedNode(lifecycle.sandbox);
    const jobId = await startJob('node_maintenance', { node: name, until: formatTimeAfter(120_000) });
    while ((await lifecycle.runSlice(jobId)).waitMs === 0);
    lifecycle.sandbox.hetzner.stopServer(server);
    const job = await finishJob(jobId);
    expect([job.status, node.condition, ipHost.isDisabled]).toEqual(['paused', 'disconnected', true]);
  });

  test('ends early by a cancellation and an undo', async () => {
    const { name, node, ipHost } = addHostedNode(lifecycle.sandbox);
    const job_id = await startJob('node_maintenance', { node: name, until: formatTimeAfter(HOUR_MS) });
    while ((await lifecycle.runSlice(job_id)).waitMs === 0);
    await lifecycle.hq.callTool('job_control', { job_id, action: 'cancel' });
    expect(node.condition).toBe('disabled');
    await runJob('ops_undo', { plan_id: job_id });
    expect([node.condition, ipHost.isDisabled]).toEqual(['connected', false]);
  });

  test.each([-HOUR_MS, 100 * HOUR_MS])('refuses an end %d ms from now', async (offsetMs) => {
    const args = { node: 'DE-1', until: formatTimeAfter(offsetMs) };
    expect(await lifecycle.hq.expectToolError('node_maintenance', args)).toContain(
      'not within the next 3 days',
    );
  });
});

describe('node_retire', () => {
  test("removes the server's DNS records, and names what stays billed", async () => {
    const { hetzner, panel } = lifecycle.sandbox;
    const { name, server, oldIp, recordSet, ipHost, nameHost } = addHostedNode(lifecycle.sandbox);
    const volume = hetzner.addVolume('logs', 10, server.location, { server: server.id });
    const pool = hetzner.addRecordSet(hetzner.zones.rows[0], {
      name: 'pool',
      type: 'A',
      records: [{ value: oldIp }, { value: '127.79.0.1' }],
    });
    const job = await runJob('node_retire', { node: name });
    expect([job.status, job.sequence.paid_resources]).toEqual(['completed', [`volume ${volume.id}`]]);
    const remaining = [...hetzner.servers.rows, ...hetzner.recordSets, ...panel.fleet.hosts];
    expect([server, recordSet, ipHost, nameHost].filter((each) => remaining.includes(each))).toEqual([]);
    expect(pool.records).toEqual([{ value: '127.79.0.1' }]);
  });

  test('keeps a server that another node uses', async () => {
    const { hetzner } = lifecycle.sandbox;
    const [retired, other] = [addHostedNode(lifecycle.sandbox), addHostedNode(lifecycle.sandbox)];
    hetzner.addFloatingIp({ ip: '127.79.0.3', server: retired.server.id });
    other.node.address = '127.79.0.3';
    const job = await runJob('node_retire', { node: retired.name });
    expect([job.status, hetzner.servers.rows.includes(retired.server)]).toEqual(['completed', true]);
  });

  test('keeps a server that another node has moved to since the plan', async () => {
    const { hq, sandbox } = lifecycle;
    const [retired, other] = [addHostedNode(sandbox), addHostedNode(sandbox)];
    const jobId = await startJob('node_retire', { node: retired.name });
    other.node.address = sandbox.hetzner.addFloatingIp({ ip: '127.79.0.4', server: retired.server.id }).ip;
    expect((await finishJob(jobId, hq)).reason.message).toContain(other.node.uuid);
    expect(sandbox.hetzner.servers.rows).toContain(retired.server);
  });

  test('reports the server when its deletion fails', async () => {
    const { name, server } = addHostedNode(lifecycle.sandbox);
    interceptWrites(lifecycle.hq, ({ request, forward, refuse }) =>
      request.source === 'DELETE /servers/:id' ? refuse() : forward(),
    );
    const job = await runJob('node_retire', { node: name });
    expect([job.status, job.sequence.paid_resources]).toEqual([
      'failed',
      [expect.stringContaining(`server ${server.id}`)],
    ]);
  });

  test('refuses a protected server', async () => {
    expect(await lifecycle.hq.expectToolError('node_retire', { node: 'NL-1' })).toContain('protected');
  });
});
