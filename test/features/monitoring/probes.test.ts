import { once } from 'node:events';
import { startBlackboxExporter } from '../../../src/sandbox/blackbox-exporter.js';
import { Settings } from '../../../src/settings/settings.js';
import { UNUSED_BACKEND } from '../../store/storage.js';
import { listenOnLoopback, startRealExporter, testWithExporter } from '../../support/blackbox-exporter.js';
import { connectHq, registerCleanup } from '../../support/hq.js';
import { getPanelEnv, listIncidents, startHealthySandbox, startMonitor } from './support.js';

const TARGET = 'de1.example.com:443';

async function startSimulators() {
  const [inside, outside] = [await startBlackboxExporter(), await startBlackboxExporter()].map(
    registerCleanup,
  );
  return {
    inside,
    outside,
    env: { HQ_MCP_PROBE_URLS: `inside=${inside.origin}, outside=${outside.origin}/probe` },
  };
}

test('node_diagnose tells a censored node from a closed port, a filtered protocol and an abuse block', async () => {
  const { inside, outside, env } = await startSimulators();
  const { sandbox, findNode } = await startHealthySandbox();
  const hq = await connectHq({ ...sandbox.env, ...env });
  const getVerdict = async () => (await hq.callTool('node_diagnose', { node: 'DE-1' })).verdict;
  expect(await getVerdict()).toBe('ok');
  findNode('DE-1').usersOnline = 1;
  expect(await getVerdict()).toBe('users_lost');
  inside.unreachableTargets.add(TARGET);
  expect(await getVerdict()).toBe('blocked_by_censor');
  outside.unreachableTargets.add(TARGET);
  expect(await getVerdict()).toBe('unreachable_everywhere');
  const { server } = await hq.callTool('node_diagnose', { node: 'DE-1' });
  sandbox.hetzner.blockForAbuse(sandbox.hetzner.servers.rows.find(({ id }) => id === server.id)!);
  expect(await getVerdict()).toBe('ip_blocked');
  expect(new Set(inside.probedTargets)).toEqual(new Set([TARGET]));
});

test('a blocked node is one incident, which an exporter that is down does not resolve', async () => {
  const { inside, env } = await startSimulators();
  const { hq, findNode, events, runCycles } = await startMonitor(env);
  inside.unreachableTargets.add(TARGET);
  findNode('DE-1').usersOnline = 2;
  await runCycles(2);
  expect(await listIncidents(hq)).toMatchObject([
    { kind: 'nodes_blocked', evidence: [{ kind: 'nodes_blocked' }, { kind: 'nodes_lost_users' }] },
  ]);
  findNode('DE-1').usersOnline = 212;
  await inside.close();
  await runCycles(2);
  expect(events).toEqual(['opened DE-1', 'opened probe']);
  expect(await hq.callTool('node_diagnose', { node: 'DE-1' })).toMatchObject({
    verdict: 'indeterminate',
    reachability: { state: 'unknown' },
  });
});

test('probes go to the enabled TCP hosts of enabled nodes', async () => {
  const { inside, env } = await startSimulators();
  const { sandbox, runCycles } = await startMonitor(env);
  const findHost = (remark: string) => sandbox.panel.fleet.hosts.find((host) => host.remark === remark)!;
  findHost('Finland').address = '{{TEMPLATE}}.example.com';
  findHost('Turkey').address = '127.0.0.9';
  await runCycles(1);
  expect(inside.probedTargets.splice(0).toSorted()).toEqual([TARGET, 'de2.example.com:443']);
});

test('HQ_MCP_PROBE_URLS needs both vantages, and only its passwords are secret', () => {
  const parseUrls = (urls: string) =>
    Settings.parseEnvironment({ ...UNUSED_BACKEND, HQ_MCP_PROBE_URLS: urls });
  const { secrets } = parseUrls('Inside = https://hq:example-password@a.example.com; outside=10.0.0.1:9115');
  expect(secrets.filter(Boolean)).toEqual(['example-token', 'example-password']);
  for (const urls of ['inside=https://a.example.com', 'https://a.example.com,https://b.example.com'])
    expect(() => parseUrls(urls)).toThrow('HQ_MCP_PROBE_URLS');
});

testWithExporter('a real blackbox_exporter gives the same verdicts', async () => {
  // The censored exporter connects, and never gets the response that its module expects.
  const [open, censored] = await Promise.all(
    [{}, { query_response: [{ expect: '.' }] }].map(startRealExporter),
  );
  const { server, port } = await listenOnLoopback();
  const { sandbox, findNode } = await startHealthySandbox();
  const { fleet } = sandbox.panel;
  fleet.hosts.splice(1);
  findNode('DE-1').address = '127.0.0.1';
  Object.assign(fleet.hosts[0], { address: '127.0.0.1', port });
  const diagnoseNode = async (inside: string, env = {}) => {
    const urls = `inside=${inside},outside=${open}`;
    const hq = await connectHq({ ...getPanelEnv(sandbox), HQ_MCP_PROBE_URLS: urls, ...env });
    return hq.callTool('node_diagnose', { node: 'DE-1' });
  };

  expect(await diagnoseNode(open)).toMatchObject({ verdict: 'ok', reachability: { state: 'reachable' } });
  expect((await diagnoseNode(censored)).verdict).toBe('blocked_by_censor');
  expect(await diagnoseNode(open, { HQ_MCP_PROBE_MODULE: 'absent' })).toMatchObject({
    verdict: 'indeterminate',
    degraded: [{ system: 'probe', error: expect.stringContaining('HQ_MCP_PROBE_MODULE') }],
  });
  await once(server.close(), 'close');
  expect((await diagnoseNode(open)).verdict).toBe('unreachable_everywhere');
});
