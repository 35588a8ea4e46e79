import { pick } from 'es-toolkit';
import { IncidentHooks } from '../../../src/features/monitoring/incidents/incident-hooks.js';
import { Monitor } from '../../../src/features/monitoring/monitor.js';
import { type Sandbox, startSandbox } from '../../../src/sandbox/sandbox.js';
import { connectHq, type Env, type Hq, registerCleanup } from '../../support/hq.js';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;

/** Stops `Date.now` for the product and the sandbox until the test ends, and returns the function that advances it. */
export function useManualClock(startMs = Date.now()) {
  let nowMs = startMs;
  const systemNow = Date.now;
  Date.now = () => nowMs;
  registerCleanup({ close: () => (Date.now = systemNow) });
  return (milliseconds: number) => void (nowMs += milliseconds);
}

export function getPanelEnv({ env }: Sandbox) {
  return pick(env, ['REMNA_BASE_URL', 'REMNA_API_TOKEN']);
}

/** A sandbox whose enabled nodes are all connected, and have their usual users. */
export async function startHealthySandbox() {
  const sandbox = registerCleanup(await startSandbox({ clients: 0 }));
  const findNode = (name: string) => sandbox.panel.fleet.nodes.find((node) => node.name === name)!;
  Object.assign(findNode('TR-1'), { condition: 'connected', usersOnline: 57, dailyBytes: 54e9 });
  findNode('PL-1').usersOnline = 57;
  return { sandbox, findNode };
}

export async function listIncidents(hq: Pick<Hq, 'callTool'>, state = 'open') {
  return (await hq.callTool('incident_list', { state })).incidents.data;
}

/** The monitor on a healthy panel. The test runs its cycles, a minute apart. */
export async function startMonitor(env: Env = {}) {
  const advanceTime = useManualClock();
  const { sandbox, findNode } = await startHealthySandbox();
  const hq = await connectHq({ ...getPanelEnv(sandbox), ...env });
  const events: string[] = [];
  hq.app.get(IncidentHooks).addListener(async ({ type, incident, isSilenced }) => {
    events.push(`${type} ${incident.resource.name}${isSilenced ? ' silenced' : ''}`);
  });
  async function runCycles(cycleCount: number, intervalMs = MINUTE_MS) {
    for (let index = 0; index < cycleCount; index++) {
      advanceTime(intervalMs);
      await hq.app.get(Monitor).runCycle('light');
    }
  }
  return { sandbox, findNode, hq, events, advanceTime, runCycles };
}
