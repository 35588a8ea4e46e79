import { IncidentHooks } from '../../../src/features/monitoring/incidents/incident-hooks.js';
import { SilenceService } from '../../../src/features/monitoring/incidents/silence.service.js';
import { Monitor } from '../../../src/features/monitoring/monitor.js';
import { describeEachDatabase } from '../../store/storage.js';
import { connectHq, getWarningCodes } from '../../support/hq.js';
import { expectSafeResult } from '../../support/result-assertions.js';
import { useSandbox } from '../../support/systems.js';
import { RW } from '../../support/writes.js';
import { HOUR_MS, listIncidents, MINUTE_MS, startMonitor } from './support.js';

const formatTime = (epochMs: number) => new Date(epochMs).toISOString();
const disconnectNode = (node) =>
  Object.assign(node, { condition: 'disconnected', lastStatusChange: Date.now() });

describeEachDatabase('an incident', (createStore) => {
  test('opens after two failing checks, resolves after two good ones, and gives the outage', async () => {
    const { hq, findNode, events, runCycles } = await startMonitor(await createStore());
    const node = disconnectNode(findNode('DE-1'));
    await runCycles(1);
    node.condition = 'connected';
    await runCycles(1);
    const startMs = disconnectNode(node).lastStatusChange;
    await runCycles(1);
    expect(await listIncidents(hq)).toEqual([]);

    await runCycles(1);
    expect(await listIncidents(hq)).toMatchObject([
      {
        kind: 'nodes_down',
        resource: { id: `node:${node.uuid}`, name: 'DE-1' },
        started_at: formatTime(startMs),
        ended_at: null,
        outage: null,
        next: { tool: 'node_diagnose', arguments: { node: node.uuid } },
      },
    ]);
    for (const condition of ['connected', 'disconnected', 'connected']) {
      node.condition = condition;
      await runCycles(1, 10 * HOUR_MS);
    }
    const endMs = Date.now();
    expect(events).toEqual(['opened DE-1']);

    await runCycles(1);
    expect([events, await listIncidents(hq)]).toEqual([['opened DE-1', 'resolved DE-1'], []]);
    expect(await listIncidents(hq, 'resolved')).toMatchObject([
      {
        outage: { node: node.uuid, from: formatTime(startMs), to: formatTime(endMs), days: 2 },
        timeline: [{ event: 'detected' }, { event: 'opened' }, { event: 'resolved' }],
      },
    ]);
  });

  test('is silenced for at most 72 hours in 14 days, and is reported again afterwards', async () => {
    const { hq, findNode, events, runCycles } = await startMonitor({ ...(await createStore()), ...RW });
    disconnectNode(findNode('DE-1'));
    await runCycles(2);
    const [{ incident_id }] = await listIncidents(hq);
    const silence = { incident_id, action: 'silence', hours: 24 };
    expect(await hq.expectToolError('incident_update', { ...silence, hours: 25 })).toContain('hours');
    for (let day = 0; day < 3; day++) {
      const { incident } = await hq.callTool('incident_update', silence);
      expect(incident.silenced_until).toBe(formatTime(Date.now() + 24 * HOUR_MS));
      await runCycles(1, 24 * HOUR_MS - MINUTE_MS);
    }
    expect(await hq.expectToolError('incident_update', { ...silence, hours: 1 })).toContain('72 hours');
    expect(events).toEqual(['opened DE-1']);
    await runCycles(2);
    expect(events).toEqual(['opened DE-1', 'silence_ended DE-1']);
  });
});

test('a failed source resolves nothing, and is an incident itself', async () => {
  const { hq, findNode, events, runCycles } = await startMonitor();
  const node = disconnectNode(findNode('DE-1'));
  await runCycles(2);
  node.condition = 'connected';
  hq.remna.interceptor = async () => ({ status: 200, body: '<html></html>' });
  await runCycles(3);
  expect(await listIncidents(hq)).toMatchObject([
    { kind: 'source_failed', resource: { id: 'source:remna' } },
    { kind: 'nodes_down' },
  ]);
  hq.remna.interceptor = (_request, next) => next();
  await runCycles(2);
  expect(events.toSorted()).toEqual(['opened DE-1', 'opened remna', 'resolved DE-1', 'resolved remna']);
});

test('a dead worker and a country without a working host are incidents, and a disabled country is none', async () => {
  const { sandbox, hq, findNode, runCycles } = await startMonitor();
  sandbox.panel.fleet.hosts.find(({ remark }) => remark === 'Finland')!.isDisabled = true;
  sandbox.panel.stoppedProcesses.set('processor', Date.now());
  findNode('DE-1').usersOnline = 0;
  await runCycles(2, 5 * MINUTE_MS);
  const ids = (await listIncidents(hq)).map(({ resource }) => resource.id);
  expect(ids.toSorted()).toEqual(['country:FI', 'panel:worker']);
});

test('an incident does not open unless its listeners commit with it', async () => {
  const { hq, findNode, runCycles } = await startMonitor();
  let isOutboxFull = true;
  hq.app.get(IncidentHooks).addListener(async () => {
    if (isOutboxFull) throw new Error('example');
  });
  disconnectNode(findNode('DE-1'));
  await expect(runCycles(2)).rejects.toThrow('example');
  expect(await listIncidents(hq)).toEqual([]);
  isOutboxFull = false;
  await runCycles(1);
  expect(await listIncidents(hq)).toHaveLength(1);
});

test("an acknowledgement is journalled, and incident_update cannot end another feature's silence", async () => {
  const { hq, findNode, events, runCycles } = await startMonitor(RW);
  const resource = { id: `node:${disconnectNode(findNode('DE-1')).uuid}` };
  await hq.app.get(SilenceService).silenceResource({ resource, origin: 'example' }, Date.now() + HOUR_MS);
  await runCycles(2);
  expect(events).toEqual(['opened DE-1 silenced']);
  const [{ incident_id, silenced_until }] = await listIncidents(hq);
  await hq.callTool('incident_update', { incident_id, action: 'acknowledge' });
  await hq.callTool('incident_update', { incident_id, action: 'silence', hours: 0 });
  expect(await listIncidents(hq)).toMatchObject([{ acknowledged_by: 'local', silenced_until }]);
  expect(await hq.expectToolError('incident_update', { incident_id, action: 'acknowledge' })).toContain(
    'No change',
  );
  const journal = JSON.stringify(await hq.callTool('ops_audit', { tool: 'incident_update' }));
  expect(journal.match(/"outcome":"\w+"/g)).toEqual(
    ['rejected', 'applied', 'applied'].map((each) => `"outcome":"${each}"`),
  );
  expect(hq.listWrites()).toEqual([]);
});

describe('on the whole business', () => {
  const sandbox = useSandbox({ clients: process.env.HQ_TEST_FULL_SIZE ? 100_000 : 60 });

  test('a cycle makes under 20 requests in ro mode, and its evidence holds no upstream text', async () => {
    const hq = await connectHq({ ...sandbox.env, HQ_MCP_CALL_TIMEOUT_MS: '170000' });
    expect(getWarningCodes(await hq.callTool('incident_list'))).toEqual(['monitor_not_running']);
    expect((await hq.callTool('ops_digest', { fresh: true })).degraded).toEqual([]);
    // Each cadence has its own schedule. A cached fact that expires meanwhile adds a request to one cycle.
    for (const cadence of ['light', 'heavy', 'light', 'heavy'] as const) {
      const previousCount = hq.listRequests().length;
      await hq.app.get(Monitor).runCycle(cadence);
      expect(hq.listRequests().length - previousCount).toBeLessThan(20);
    }

    const incidents = await listIncidents(hq);
    expectSafeResult(incidents);
    expect(incidents.map(({ kind }) => kind)).toEqual(
      expect.arrayContaining(['nodes_down', 'countries_down', 'provisioning_stuck', 'notifications_failed']),
    );
    const examples = incidents.flatMap(({ evidence }) => evidence.flatMap((each) => each.examples));
    expect(new Set(examples.map(({ error }) => error).filter(Boolean))).toEqual(new Set(['<redacted>']));
    const update = { incident_id: incidents[0].incident_id, action: 'acknowledge' };
    expect(await hq.expectToolError('incident_update', update)).toContain('rw');
    expect(hq.listWrites()).toEqual([]);
  }, 600_000);
});

test('a country raises no alert while all its enabled nodes are silenced, as during an installation', async () => {
  const { hq, findNode, events, runCycles } = await startMonitor();
  for (const name of ['FI-1', 'DE-1'])
    await hq.app
      .get(SilenceService)
      .silenceResource(
        { resource: { id: `node:${findNode(name).uuid}` }, origin: 'test' },
        Date.now() + HOUR_MS,
      );
  for (const name of ['FI-1', 'DE-1', 'DE-2']) findNode(name).condition = 'disconnected';
  await runCycles(2);
  expect(events.toSorted()).toEqual([
    'opened DE',
    'opened DE-1 silenced',
    'opened DE-2',
    'opened FI silenced',
    'opened FI-1 silenced',
  ]);
  findNode('FI-1').condition = 'connected';
  events.length = 0;
  await runCycles(2, HOUR_MS);
  expect(events.toSorted()).toEqual(['resolved FI silenced', 'resolved FI-1 silenced', 'silence_ended DE-1']);
});
