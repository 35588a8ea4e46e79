import { once } from 'node:events';
import { createServer } from 'node:net';
import { Monitor } from '../../../src/features/monitoring/monitor.js';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { startRealExporter, testWithExporter } from '../../support/blackbox-exporter.js';
import { registerCleanup } from '../../support/hq.js';
import { connectWithJobRunner, waitForJob } from '../../support/jobs.js';
import { createOperatorBot } from '../../support/operator-bot.js';
import { createPlan, RW } from '../../support/writes.js';
import { listIncidents } from '../monitoring/support.js';
import { addHostedNode, NODE_ENV } from './support.js';

const CENSORED_SOURCE = '127.0.0.2';

/** Greets every connection but those from the censored network to a blocked address. */
async function listenAsNode(address: string, port: number, blockedAddresses: Set<string>) {
  const server = createServer((socket) => {
    const isBlocked = socket.remoteAddress === CENSORED_SOURCE && blockedAddresses.has(address);
    socket.on('error', () => {}).end(isBlocked ? '' : 'hello\n');
  });
  await once(registerCleanup(server).listen(port, address), 'listening');
  return (server.address() as any).port;
}

testWithExporter.each(['ip', 'server'])(
  'a node is blocked, one alert arrives, a button approves mode=%s, the hosts move and the incident resolves',
  async (mode) => {
    const sandbox = registerCleanup(await startSandbox({ clients: 0 }));
    const { fleet } = sandbox.panel;
    const { name, node, oldIp, newIps, ipHost, nameHost, expectServingOn } = addHostedNode(sandbox);
    const blockedAddresses = new Set<string>();
    ipHost.port = await listenAsNode(oldIp, 0, blockedAddresses);
    await listenAsNode(newIps[0], ipHost.port, blockedAddresses);
    // The exporters are real, so only loopback addresses may be left to probe.
    fleet.nodes.splice(0, Infinity, node);
    fleet.hosts.splice(0, Infinity, ipHost, Object.assign(nameHost, { isDisabled: true }));

    const query_response = [{ expect: 'hello' }];
    const inside = await startRealExporter({ query_response, source_ip_address: CENSORED_SOURCE });
    const outside = await startRealExporter({ query_response });
    const { env, waitForMessage, pressButton, listTexts } = createOperatorBot(sandbox);
    const hq = await connectWithJobRunner({
      ...sandbox.env,
      ...RW,
      ...NODE_ENV,
      ...env,
      HQ_MCP_PROBE_URLS: `inside=${inside},outside=${outside}`,
    });
    const runChecks = async () => {
      for (let cycle = 0; cycle < 2; cycle++) await hq.app.get(Monitor).runCycle('light');
    };
    const listNodeIncidents = async (state?: string) =>
      (await listIncidents(hq, state)).filter(({ resource }) => resource.name === name);
    await runChecks();
    expect(await listNodeIncidents()).toEqual([]);

    blockedAddresses.add(oldIp);
    await runChecks();
    await waitForMessage(name, 'nodes_blocked');
    const { next } = await hq.callTool('node_diagnose', { node: name });
    expect(next[0]).toMatchObject({ tool: 'node_replace' });

    const { plan_id } = await createPlan(hq, 'node_replace', { ...next[0].arguments, mode });
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('approval_required');
    await hq.callTool('ops_confirm', { plan_id, apply_when_approved: true, reason: 'The node is blocked' });
    const request = await waitForMessage(plan_id, 'Approval applies it at once', 'Downtime:', 'Cost:');
    expect(hq.listWrites()).toEqual([]);
    expect(await pressButton(request, 'Approve')).toContain('status=started');
    expect((await waitForJob(hq, { job_id: plan_id })).status).toBe('completed');
    expectServingOn(newIps[0], mode === 'ip' ? { ips: 1 } : { servers: 1, ips: 1, firewalls: 1 });

    await waitForMessage('Job completed', 'Billed: ', 'stays billed until a later plan');

    await runChecks();
    await waitForMessage(`Resolved: node "${name}"`);
    expect([await listNodeIncidents(), await listNodeIncidents('resolved')]).toMatchObject([
      [],
      [{ kind: 'nodes_blocked' }],
    ]);
    expect(
      listTexts()
        .join('\n')
        .match(/^\w+.*: node "XX-\d+"/gm),
    ).toEqual([`Critical: node "${name}"`, `Resolved: node "${name}"`]);
  },
);
