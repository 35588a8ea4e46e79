import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { hcloudSpec } from '../../support/hcloud-spec.js';
import { connectHq, registerCleanup } from '../../support/hq.js';
import { expectSafeResult } from '../../support/result-assertions.js';
import { createPlan } from '../../support/writes.js';
import { addHostedNode, interceptWrites, NODE_KEY, useLifecycle } from './support.js';

const lifecycle = useLifecycle();
const { runJob, startJob, finishJob, blockAddresses } = lifecycle;

test('mode=ip moves the customers only to an IP that the probes reach, and reports what stays billed', async () => {
  const { hq, sandbox, exporters } = lifecycle;
  const { name, newIps, oldIp, ipHost, nameHost, recordSet, expectServingOn } = addHostedNode(sandbox);
  ipHost.isHidden = true;
  blockAddresses(newIps[0]);
  const customerAddresses = new Set<string>();
  interceptWrites(hq, ({ forward }) => {
    customerAddresses.add(ipHost.address).add(recordSet.records[0].value);
    return forward();
  });
  const plan = await createPlan(hq, 'node_replace', { node: ` ${name.toLowerCase()} `, mode: 'IP' });
  expectSafeResult(plan);
  expect(plan.sideEffects).toEqual([
    expect.stringContaining('rises by 0.5 EUR'),
    expect.stringMatching(/^Downtime: .* TTL of 3600 s/),
    expect.stringContaining('TCP port 443'),
    expect.stringContaining('The old IP stays billed'),
  ]);
  expect(plan.stakes).toEqual({ monthlyCost: 1.5 });

  const job = await finishJob((await hq.callTool('ops_confirm', { plan_id: plan.plan_id })).job_id);
  expect(job.status).toBe('completed');
  expectServingOn(newIps[1], { ips: 1 });
  expect([...customerAddresses]).toEqual([oldIp, newIps[1]]);
  expect([ipHost.isHidden, nameHost.address]).toEqual([true, expect.stringContaining('example.com')]);
  expect(new Set(exporters[0].probedTargets)).toEqual(new Set([`${newIps[0]}:443`, `${newIps[1]}:443`]));
  expect(job.sequence.paid_resources).toEqual([
    expect.stringContaining(oldIp),
    expect.stringMatching(/^primary IP .*-2$/),
  ]);
  expect(await hq.expectToolError('ops_undo', { plan_id: plan.plan_id })).toContain('not_reversible');
});

test('after three blocked IPs the old one is back, and nothing new is billed', async () => {
  const { name, newIps, oldIp, expectServingOn } = addHostedNode(lifecycle.sandbox);
  blockAddresses(...newIps);
  const job = await runJob('node_replace', { node: name, mode: 'ip' });
  expect(job).toMatchObject({
    status: 'failed',
    reason: { code: 'step_failed', message: expect.stringContaining(`${newIps[2]}, which is blocked`) },
    sequence: { paid_resources: [] },
  });
  expectServingOn(oldIp);

  const writeCount = lifecycle.hq.listWrites().length;
  await lifecycle.hq.callTool('job_control', { job_id: job.job_id, action: 'retry' });
  expect((await finishJob(job.job_id)).status).toBe('failed');
  expect(lifecycle.hq.listWrites()).toHaveLength(writeCount);
});

test('mode=server waits for the boot, keeps the old server, and stores the key nowhere', async () => {
  const { hq, sandbox } = lifecycle;
  const { name, server, oldIp, newIps, ipHost, expectServingOn } = addHostedNode(sandbox);
  const otherService = sandbox.hetzner.addRecordSet(sandbox.hetzner.zones.rows[0], {
    name: 'wiki',
    type: 'A',
    records: [{ value: oldIp }],
  });
  sandbox.hetzner.bootDurationMs = 120_000;
  blockAddresses(newIps[0]);
  const jobId = await startJob('node_replace', { node: name, mode: 'server', location: 'Helsinki' });
  await lifecycle.runSlice(jobId);
  expect(ipHost.address).toBe(oldIp);
  expect(await hq.expectToolError('node_retire', { node: name })).toContain(jobId);

  const job = await finishJob(jobId);
  expectServingOn(newIps[1], { servers: 1, ips: 1, firewalls: 1 });
  expect([job.status, server.status, otherService.records]).toEqual([
    'completed',
    'running',
    [{ value: oldIp }],
  ]);
  expect(job.sequence.paid_resources).toContain(`server ${server.id}, which the node has left`);
  expect(job.sequence.follow_up).toEqual([expect.stringContaining(`DELETE /servers/${server.id}`)]);

  const newServer = sandbox.hetzner.servers.rows.at(-1)!;
  expect(newServer.location.name).toBe('hel1');
  expect(parse(sandbox.hetzner.userData.get(newServer)!).write_files[0].content).toBe(
    `NODE_PORT=2222\nSECRET_KEY=${NODE_KEY}\n`,
  );
  expectSafeResult([job, await hq.callTool('ops_audit')]);
  const files = readdirSync(hq.env.HQ_MCP_STATE_DIR!, { recursive: true, withFileTypes: true }).filter(
    (each) => each.isFile(),
  );
  const stored = files
    .map(({ parentPath, name: file }) => readFileSync(join(parentPath, file), 'latin1'))
    .join();
  expect([
    stored.includes(newServer.name),
    stored.includes('SECRET_KEY='),
    stored.includes(NODE_KEY),
  ]).toEqual([true, false, false]);
  const problems = hq.hetzner.requests.flatMap(
    ({ body, ...request }) =>
      hcloudSpec?.validateRequest({ ...request, body: body ? JSON.parse(body) : undefined }) ?? [],
  );
  expect(problems).toEqual([]);
});

test('a server whose agent never starts is deleted, and no customer has moved', async () => {
  const { name, oldIp, expectServingOn } = addHostedNode(lifecycle.sandbox);
  lifecycle.sandbox.hetzner.bootDurationMs = Infinity;
  const job = await runJob('node_replace', { node: name, mode: 'server' });
  expect([job.status, job.reason.message, job.sequence.paid_resources]).toEqual([
    'failed',
    expect.stringContaining('to connect'),
    [],
  ]);
  expectServingOn(oldIp);
});

test.each([
  { mode: 'ip', writeNumber: 0, writeCount: 0, step: 'Check the node' },
  { mode: 'server', writeNumber: 4, writeCount: 7, step: 'Wait for the node to connect' },
])(
  "mode=$mode moves no customer when the panel's worker is down from write $writeNumber",
  async ({ mode, writeNumber, writeCount, step }) => {
    const { panel } = lifecycle.sandbox;
    const { name, oldIp, expectServingOn } = addHostedNode(lifecycle.sandbox);
    const stopWorker = () => panel.stoppedProcesses.set('processor', panel.clock.now() - 120_000);
    registerCleanup({ close: () => panel.stoppedProcesses.clear() });
    const jobId = await lifecycle.startJob('node_replace', { node: name, mode });
    if (writeNumber === 0) stopWorker();
    const countWrites = interceptWrites(lifecycle.hq, ({ number, forward }) => {
      if (number === writeNumber) stopWorker();
      return forward();
    });
    const { status, reason } = await lifecycle.finishJob(jobId);
    expect([status, reason.message]).toEqual([
      'failed',
      expect.stringMatching(`${step}.*worker, which is down`),
    ]);
    expect(countWrites()).toBe(writeCount);
    expectServingOn(oldIp);
  },
);

test('a given address needs no Hetzner, and the plan says what is neither checked nor moved', async () => {
  const { sandbox, env } = lifecycle;
  const { name, node, ipHost, nameHost, oldIp, newIps, recordSet } = addHostedNode(sandbox);
  ipHost.address = `127.79.0.1,${oldIp}`;
  const hq = await connectHq({ ...env, HETZNER_API_TOKEN: undefined, HETZNER_API_BASE: undefined });
  const args = { node: name, address: newIps[0] };
  expect((await createPlan(hq, 'node_replace', args)).sideEffects.join()).toContain(
    'Not checked: whether the censored',
  );
  const job = await runJob('node_replace', args, hq);
  expect([job.status, node.address, ipHost.address]).toEqual([
    'completed',
    newIps[0],
    `127.79.0.1,${newIps[0]}`,
  ]);
  expect([job.sequence.follow_up[0], recordSet.records]).toEqual([
    expect.stringContaining(nameHost.remark),
    [{ value: oldIp }],
  ]);
});

test('names are followed through CNAMEs and wildcards, and other records of a set stay', async () => {
  const { hetzner } = lifecycle.sandbox;
  const { name, nameHost, oldIp, newIps } = addHostedNode(lifecycle.sandbox);
  const [zone] = hetzner.zones.rows;
  nameHost.address = 'Alias.example.com.';
  hetzner.addRecordSet(zone, { name: 'alias', type: 'CNAME', records: [{ value: 'a.pool' }] });
  const other = { value: '127.79.0.2', comment: 'Another node' };
  const pool = hetzner.addRecordSet(zone, { name: '*.pool', type: 'A', records: [other, { value: oldIp }] });
  await runJob('node_replace', { node: name, address: newIps[0] });
  expect(pool.records).toEqual([other, { value: newIps[0] }]);
});

test('a cancelled job reports what it bought, and ops_undo compensates for it', async () => {
  const { hq, sandbox } = lifecycle;
  const { name, oldIp, newIps, expectServingOn } = addHostedNode(sandbox);
  blockAddresses(newIps[0]);
  const job_id = await startJob('node_replace', { node: name, mode: 'ip' });
  while ((await lifecycle.runSlice(job_id)).waitMs === 0);
  await hq.callTool('job_control', { job_id, action: 'cancel' });
  const { sequence } = await hq.callTool('job_status', { job_id });
  expect([sequence.paid_resources.length, sequence.follow_up]).toEqual([
    2,
    [expect.stringContaining('ops_undo')],
  ]);
  expect((await runJob('ops_undo', { plan_id: job_id })).status).toBe('completed');
  expectServingOn(oldIp);
});

test('a failed compensation pauses the job before anything in use is deleted', async () => {
  const { hq, sandbox } = lifecycle;
  const { name, oldIp, ipHost, newIps, expectServingOn } = addHostedNode(sandbox);
  interceptWrites(hq, ({ number, forward, refuse }) => (number >= 6 ? refuse() : forward()));
  const { job_id, ...job } = await runJob('node_replace', { node: name, mode: 'server' });
  expect([job.status, job.reason.code, job.sequence.paid_resources.length]).toEqual([
    'paused',
    'compensation_failed',
    3,
  ]);
  expect(sandbox.hetzner.findPrimaryIp(sandbox.hetzner.servers.rows.at(-1)!, 'ipv4')?.ip).toBe(
    ipHost.address,
  );
  expect(ipHost.address).toBe(newIps[0]);

  interceptWrites(hq, ({ forward }) => forward());
  await hq.callTool('job_control', { job_id, action: 'resume' });
  expect((await finishJob(job_id)).status).toBe('failed');
  expectServingOn(oldIp);
});

test('of two plans for one node, only the first to start runs', async () => {
  const { hq, sandbox } = lifecycle;
  const { name, newIps, expectServingOn } = addHostedNode(sandbox);
  const plans = [
    await createPlan(hq, 'node_replace', { node: name, mode: 'ip' }),
    await createPlan(hq, 'node_replace', { node: name, mode: 'server' }),
    await createPlan(hq, 'node_replace', { node: name, mode: 'server' }),
  ];
  const confirmPlan = async (index: number) => {
    lifecycle.advanceTime(1);
    return (await hq.callTool('ops_confirm', { plan_id: plans[index].plan_id })).job_id;
  };
  const [first, concurrent] = [await confirmPlan(0), await confirmPlan(1)];
  expect((await finishJob(concurrent)).reason.message).toContain(first);
  await finishJob(first);
  expect((await finishJob(await confirmPlan(2))).reason.message).toContain('moved since the plan');
  expectServingOn(newIps[0], { ips: 1 });
});

test.each([
  [{ HETZNER_READ_ONLY: 'true' }, 'ip', 'HETZNER_READ_ONLY'],
  [{ HETZNER_DENY_TOOLS: 'hcloud_delete_*' }, 'server', 'HETZNER_DENY_TOOLS'],
  [{ HQ_MCP_MAX_MONTHLY_COST: '4' }, 'server', 'cap_exceeded'],
  [{ HQ_MCP_PANEL_ADDRESSES: '198.51.100.21' }, 'ip', 'also runs the panel'],
  [{ HQ_MCP_NODE_SECRET_KEY: '' }, 'server', 'HQ_MCP_NODE_SECRET_KEY'],
])('with %j, mode=%s is refused', async (env, mode, text) => {
  const hq = await connectHq({ ...lifecycle.env, ...env });
  expect(await hq.expectToolError('node_replace', { node: 'FI-1', mode })).toContain(text);
});

test.each([
  [{ node: 'FI-1' }, 'either mode or address'],
  [{ node: 'FI-1', mode: 'ip', location: 'fsn1' }, 'need mode=server'],
  [{ node: 'FI-9', mode: 'ip' }, 'target_not_found'],
  [{ node: 'DE-2', mode: 'ip' }, 'not the primary IPv4'],
  [{ node: 'TR-1', mode: 'ip' }, 'must be running'],
  [{ node: 'US-1', mode: 'server' }, 'is disabled'],
  [{ node: 'FI-1', mode: 'server', location: 'Mars' }, 'is not one of fsn1'],
  [{ node: 'FI-1', mode: 'server', server_type: 'cx0' }, 'no price'],
  [{ node: 'FI-1', address: 'new.example.com' }, 'not a unicast IP'],
  [{ node: 'FI-1', address: '192.0.2.11' }, 'already has address'],
  [{ node: 'FI-1', address: '::1' }, 'other IP version'],
])('%j is refused', async (args, text) => {
  expect(await lifecycle.hq.expectToolError('node_replace', args)).toContain(text);
});
