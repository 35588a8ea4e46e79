import { createHetznerRouter } from '../../src/sandbox/hetzner/hetzner-app.js';
import { HetznerState } from '../../src/sandbox/hetzner/hetzner-state.js';
import { PanelState } from '../../src/sandbox/remna/panel-state.js';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { OPERATIONS } from '../../src/hetzner/api/operations/operations.js';
import { connectHq, type Hq, registerCleanup } from '../support/hq.js';
import { expectSafeResult } from '../support/result-assertions.js';
import { applyWrite, UNATTENDED } from '../support/writes.js';
import { TOOLS } from './catalogue.js';
import { WRITE_SAMPLES } from './write-samples.js';

/** These take no target of their own. They are called for every sample of the other tools. */
const PLAN_TOOLS = ['ops_confirm', 'ops_undo', 'ops_plans', 'ops_audit'];
const TOOLS_WITHOUT_BACKEND_WRITES = ['client_message', 'client_opt_out'];
/** They write through the other tools, and test/jobs and test/features/node-lifecycle check their results. */
const JOB_TOOLS = [
  'node_maintenance',
  'node_provision',
  'node_replace',
  'node_retire',
  'job_create',
  'job_status',
  'job_control',
  'outage_compensate',
];
const ENV = { ...UNATTENDED, HQ_MCP_MAX_DAILY_USERS: '10000', ACTION_POLL_INTERVAL_MS: '5' };

/** Named Hetzner tools whose route the sandbox lacks. test/hetzner checks them against Hetzner's API document. */
function listUnsimulatedTools() {
  const { routeNames } = createHetznerRouter(new HetznerState({ nodes: new PanelState().fleet.nodes }));
  return OPERATIONS.filter(
    ({ endpoint }) => !routeNames.includes(endpoint.replaceAll(/\{(\w+)\}/g, ':$1')),
  ).map(({ tool }) => tool);
}

async function applyAndCheck(hq: Hq, tool: string, args: object) {
  const { plan, ...confirmation } = await applyWrite(hq, tool, args, ['verified', 'accepted']);
  expectSafeResult(plan);
  expectSafeResult(confirmation);
  return plan;
}

test('every write tool has samples', () => {
  // incident_update makes no plan and writes to no backend; test/features/monitoring covers it.
  const exempt = ['incident_update', ...PLAN_TOOLS, ...JOB_TOOLS, ...listUnsimulatedTools()];
  // hcloud_raw_request is listed as `ro`, but creates plans in rw mode.
  const writeTools = TOOLS.filter(
    ({ name, access }) => (access === 'rw' || name === 'hcloud_raw_request') && !exempt.includes(name),
  );
  expect(Object.keys(WRITE_SAMPLES).toSorted()).toEqual(writeTools.map(({ name }) => name).toSorted());
});

test.each(Object.keys(WRITE_SAMPLES))(
  '%s has no secret and stays within the token budget in its plan, confirmation, undo and journal',
  async (tool) => {
    const sandbox = registerCleanup(await startSandbox({ clients: 60 }));
    const hq = await connectHq({ ...sandbox.env, ...ENV });
    for (const args of WRITE_SAMPLES[tool](sandbox)) {
      const { plan_id, undo } = await applyAndCheck(hq, tool, args);
      if (undo.possible) await applyAndCheck(hq, 'ops_undo', { plan_id });
      else expectSafeResult([await hq.expectToolError('ops_undo', { plan_id })]);
    }
    expectSafeResult(await hq.callTool('ops_plans'));
    expectSafeResult(await hq.callTool('ops_audit'));
    expect(hq.listWrites().length === 0).toBe(TOOLS_WITHOUT_BACKEND_WRITES.includes(tool));
  },
);
