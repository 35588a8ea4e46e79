import { range } from 'es-toolkit';
import { JobRunner } from '../../../src/jobs/running/job-runner.js';
import { startBlackboxExporter } from '../../../src/sandbox/blackbox-exporter.js';
import { type Sandbox, startSandbox } from '../../../src/sandbox/sandbox.js';
import { type Env, type Hq, openHq } from '../../support/hq.js';
import type { Interceptor } from '../../support/tap.js';
import { createPlan, UNATTENDED } from '../../support/writes.js';

export const NODE_KEY = 'EXAMPLEnodeKey'.padEnd(64, '0');
export const NODE_ENV = {
  HQ_MCP_NODE_SECRET_KEY: NODE_KEY,
  HQ_MCP_PANEL_ADDRESSES: '127.0.0.1',
  HQ_MCP_MAX_MONTHLY_COST: '10000',
  ACTION_POLL_INTERVAL_MS: '1',
};

/** Shorter than any step's timeout, and long enough for few polls to reach it. */
const POLL_JUMP_MS = 45_000;
const REFUSALS = {
  hetzner: { status: 403, body: '{"error":{"code":"resource_limit_exceeded","message":"limit reached"}}' },
  remna: {
    status: 400,
    body: '{"message":"Refused","errorCode":"A000","path":"/api","timestamp":"2030-01-01T00:00:00.000Z"}',
  },
};

export type Fixture = ReturnType<typeof addHostedNode>;

let fixtureCount = 0;

/** A connected node on its own server, with a host by IP and one by name. The next IPs that Hetzner sells are `newIps`. */
export function addHostedNode({ panel: { fleet }, hetzner }: Sandbox, port = 443) {
  const number = ++fixtureCount;
  const [oldIp, ...newIps] = range(1, 5).map((index) => `127.78.${number}.${index}`);
  const name = `XX-${number}`;
  const { uuid: _nodeUuid, id: _id, commands: _commands, ...modelNode } = fleet.nodes[0];
  const { uuid: _hostUuid, ...modelHost } = fleet.hosts[0];
  const node = fleet.addNode({ ...modelNode, name, address: oldIp, condition: 'connected' });
  const [ipHost, nameHost] = [oldIp, `xx${number}.example.com`].map((address) =>
    fleet.addHost({ ...modelHost, remark: `${name} ${address}`, address, port, nodeUuids: [node.uuid] }),
  );
  const recordSet = hetzner.addRecordSet(hetzner.zones.rows[0], {
    name: `xx${number}`,
    type: 'A',
    records: [{ value: oldIp }],
  });
  const server = hetzner.addServer({ name: `old-${number}`, ipv4: oldIp, ipv6: null });
  hetzner.ipv4Pool.splice(0, Infinity, ...newIps);
  const countResources = () => ({
    servers: hetzner.servers.rows.length,
    ips: hetzner.primaryIps.rows.filter(({ type }) => type === 'ipv4').length,
    firewalls: hetzner.firewalls.rows.length,
  });
  const initial = countResources();

  /** Asserts that the node and its customers are on `ip`, and how many more resources the project has. */
  function expectServingOn(ip: string, { servers = 0, ips = 0, firewalls = 0 } = {}) {
    const serverId = hetzner.primaryIps.rows.find((each) => each.ip === ip)?.assignee_id;
    expect({
      addresses: [node.address, ipHost.address, ...recordSet.records.map(({ value }) => value)],
      states: [node.condition, hetzner.servers.rows.find(({ id }) => id === serverId)?.status],
      ...countResources(),
    }).toEqual({
      addresses: [ip, ip, ip],
      states: ['connected', 'running'],
      servers: initial.servers + servers,
      ips: initial.ips + ips,
      firewalls: initial.firewalls + firewalls,
    });
  }
  return { name, node, ipHost, nameHost, recordSet, server, oldIp, newIps, expectServingOn };
}

/** One sandbox, two simulated exporters and one application for a file. The tests run the jobs, and skip their waits. */
export function useLifecycle(getPanelEnv = (): Env => ({})) {
  const systemNow = Date.now;
  let offsetMs = 0;
  const lifecycle = {
    sandbox: {} as Sandbox,
    hq: {} as Hq,
    env: {} as Env,
    exporters: [] as Awaited<ReturnType<typeof startBlackboxExporter>>[],
    advanceTime: (milliseconds: number) => void (offsetMs += milliseconds),

    blockAddresses(...ips: string[]) {
      for (const ip of ips) lifecycle.exporters[0].unreachableTargets.add(`${ip}:443`);
    },

    async startJob(tool: string, args: object, hq = lifecycle.hq): Promise<string> {
      const { plan_id } = await createPlan(hq, tool, args);
      return (await hq.callTool('ops_confirm', { plan_id })).job_id;
    },

    runSlice: (jobId: string, signal = new AbortController().signal, hq = lifecycle.hq) =>
      hq.app.get(JobRunner).runSlice(jobId, signal),

    /** Returns the `job_status` once the job has finished or paused. */
    async finishJob(jobId: string, hq = lifecycle.hq) {
      for (let sliceCount = 0; sliceCount < 200; sliceCount++) {
        const { isDone, waitMs } = await lifecycle.runSlice(jobId, undefined, hq);
        if (isDone) return hq.callTool('job_status', { job_id: jobId });
        if (waitMs > 0) lifecycle.advanceTime(Math.max(waitMs, POLL_JUMP_MS));
      }
      throw new Error(`job_id=${jobId} did not finish`);
    },

    async runJob(tool: string, args: object, hq = lifecycle.hq) {
      return lifecycle.finishJob(await lifecycle.startJob(tool, args, hq), hq);
    },
  };

  beforeAll(async () => {
    Date.now = () => systemNow() + offsetMs;
    lifecycle.sandbox = await startSandbox({ clients: 0 });
    lifecycle.exporters = [await startBlackboxExporter(), await startBlackboxExporter()];
    const [inside, outside] = lifecycle.exporters.map(({ origin }) => origin);
    lifecycle.env = { ...lifecycle.sandbox.env, ...getPanelEnv(), ...UNATTENDED, ...NODE_ENV };
    lifecycle.hq = await openHq({
      ...lifecycle.env,
      HQ_MCP_PROBE_URLS: `inside=${inside},outside=${outside}`,
    });
  });
  // Each test's resources are removed, so that the lists that every step reads stay short.
  let restoreLists: () => void;
  beforeEach(() => {
    const { hetzner, panel } = lifecycle.sandbox;
    const { servers, primaryIps, firewalls, recordSets } = hetzner;
    const lists: object[][] = [
      servers.rows,
      primaryIps.rows,
      firewalls.rows,
      recordSets,
      panel.fleet.nodes,
      panel.fleet.hosts,
    ];
    const lengths = lists.map(({ length }) => length);
    restoreLists = () => lists.forEach((list, index) => list.splice(lengths[index]));
  });
  afterEach(() => {
    restoreLists();
    for (const tap of lifecycle.hq.taps) tap.interceptor = undefined;
    lifecycle.sandbox.hetzner.bootDurationMs = 0;
  });
  afterAll(async () => {
    Date.now = systemNow;
    await Promise.all([lifecycle.hq, lifecycle.sandbox, ...lifecycle.exporters].map((each) => each.close()));
  });
  return lifecycle;
}

/** `intercept` gets each write with its number, from 1, and a function that refuses it in its backend's format. */
export function interceptWrites(
  hq: Pick<Hq, 'remna' | 'hetzner'>,
  intercept: (write: {
    number: number;
    request: Parameters<Interceptor>[0];
    forward: Parameters<Interceptor>[1];
    refuse: Parameters<Interceptor>[1];
  }) => ReturnType<Interceptor>,
) {
  let writeCount = 0;
  for (const system of ['remna', 'hetzner'] as const)
    hq[system].interceptor = (request, forward) =>
      request.method === 'GET'
        ? forward()
        : intercept({ number: ++writeCount, request, forward, refuse: async () => REFUSALS[system] });
  return () => writeCount;
}
