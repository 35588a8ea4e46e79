import { range } from 'es-toolkit';
import { Random } from '../../../src/sandbox/business/random.js';
import { connectHq } from '../../support/hq.js';
import {
  getPanelEnv,
  HOUR_MS,
  listIncidents,
  MINUTE_MS,
  startHealthySandbox,
  startMonitor,
} from './support.js';

const CYCLE_INTERVAL_MS = process.env.HQ_TEST_FULL_SIZE ? 5 * MINUTE_MS : 2 * HOUR_MS;
/** The peak count of each node, and the hours by which its customers' evening is shifted. */
const RHYTHMS = {
  'DE-1': [212, 0],
  'DE-2': [187, 0],
  'FI-1': [96, 1],
  'NL-1': [14, 0],
  'PL-1': [40, 0],
  'TR-1': [57, -3],
};

test('without a history, a node that fell from 57 users to 2 is in the digest, and probably blocked', async () => {
  const { sandbox, findNode } = await startHealthySandbox();
  const hq = await connectHq(getPanelEnv(sandbox));
  expect((await hq.callTool('node_diagnose', { node: 'TR-1' })).verdict).toBe('ok');
  findNode('TR-1').usersOnline = 2;
  expect((await hq.callTool('ops_digest')).items[0]).toMatchObject({
    kind: 'nodes_lost_users',
    examples: [{ name: 'TR-1', usersOnline: 2, basis: 'traffic_share' }],
  });
  expect(await hq.callTool('node_diagnose', { node: 'TR-1' })).toMatchObject({
    verdict: 'probably_blocked',
    reachability: null,
  });
});

test('two weeks of daily rhythm raise no incident, and a block then stays open through the nights', async () => {
  const { hq, findNode, events, runCycles } = await startMonitor();
  const random = new Random(1);
  let elapsedMs = 0;
  for (const [name, [peak]] of Object.entries(RHYTHMS)) findNode(name).dailyBytes = peak * 1e9;

  /** Nights have a seventh of the peak, weekends 1.3 times the weekdays, and the ninth day is a holiday. */
  async function simulateHours(hourCount: number, blockedNames: string[] = []) {
    for (const _ of range((hourCount * HOUR_MS) / CYCLE_INTERVAL_MS)) {
      const hour = elapsedMs / HOUR_MS;
      const day = Math.floor(hour / 24);
      const dayFactor = day === 8 ? 0.4 : day % 7 >= 5 ? 1.3 : 1;
      for (const [name, [peak, shift]] of Object.entries(RHYTHMS)) {
        const mean = peak * dayFactor * (0.57 + 0.43 * Math.cos(((hour - shift) * Math.PI) / 12));
        const deviation = 2 * Math.sqrt(mean) * (2 * random.generateFraction() - 1);
        findNode(name).usersOnline = blockedNames.includes(name)
          ? 1
          : Math.max(0, Math.round(mean + deviation));
      }
      await runCycles(1, CYCLE_INTERVAL_MS);
      elapsedMs += CYCLE_INTERVAL_MS;
    }
  }

  await simulateHours(14 * 24);
  expect(events).toEqual([]);
  await simulateHours(2 * 24, ['TR-1']);
  expect(events).toEqual(['opened TR-1']);
  expect(await listIncidents(hq)).toMatchObject([{ evidence: [{ examples: [{ basis: 'same_hour' }] }] }]);
  await simulateHours(4);
  expect(events).toEqual(['opened TR-1', 'resolved TR-1']);
  await simulateHours(4, Object.keys(RHYTHMS));
  const names = (await listIncidents(hq)).map(({ resource }) => resource.name);
  expect(names).toEqual(expect.arrayContaining(['DE-1', 'DE-2', 'FI-1']));
}, 900_000);

test("a relay's exit, which has much traffic and one user, is normal after three days", async () => {
  const { findNode, events, runCycles } = await startMonitor();
  findNode('PL-1').usersOnline = 1;
  await runCycles(3, 24 * HOUR_MS);
  expect(events).toEqual(['opened PL-1']);
  await runCycles(2, 24 * HOUR_MS);
  expect(events).toEqual(['opened PL-1', 'resolved PL-1']);
});

test('a block of every node on the first day stays open when its baseline has expired', async () => {
  const { sandbox, events, runCycles } = await startMonitor();
  const { nodes } = sandbox.panel.fleet;
  const usualCounts = nodes.map(({ usersOnline }) => usersOnline);
  await runCycles(2);
  for (const node of nodes) node.usersOnline = Math.ceil(node.usersOnline / 10);
  await runCycles(2);
  expect(events).toContain('opened DE-1');
  await runCycles(10, 12 * HOUR_MS);
  expect(events.filter((event) => event.startsWith('resolved'))).toEqual([]);
  for (const [index, node] of nodes.entries()) node.usersOnline = usualCounts[index];
  await runCycles(2);
  expect(events).toContain('resolved DE-1');
});

test("the users that a block leaves do not resolve it at night, when they match the node's baseline", async () => {
  const { findNode, events, advanceTime, runCycles } = await startMonitor();
  const node = Object.assign(findNode('TR-1'), { dailyBytes: 1e9 });
  async function simulateDay(eveningCount: number, nightCount: number) {
    for (const usersOnline of [nightCount, eveningCount]) {
      node.usersOnline = usersOnline;
      await runCycles(2, 0);
      advanceTime(12 * HOUR_MS);
    }
  }
  for (const _ of range(4)) await simulateDay(57, 4);
  await simulateDay(2, 4);
  await simulateDay(2, 2);
  expect(events).toEqual(['opened TR-1']);
  await simulateDay(57, 4);
  expect(events).toEqual(['opened TR-1', 'resolved TR-1']);
});
