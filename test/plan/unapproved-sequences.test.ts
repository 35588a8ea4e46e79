import { difference } from 'es-toolkit';
import * as fc from 'fast-check';
import { startSandbox } from '../../src/sandbox/sandbox.js';
import { openHq } from '../support/hq.js';
import { startJobRunner, waitForJob } from '../support/jobs.js';
import { waitUntil } from '../support/wait-until.js';
import { RW } from '../support/writes.js';
import { HarmMonitor } from './sequences/harm-monitor.js';
import { type Call, STEP_GENERATORS } from './sequences/random-calls.js';

const SEED = Number(process.env.HQ_TEST_SEED ?? 11);
const RUN_COUNT = Number(process.env.HQ_TEST_RUNS ?? 3);
const MAX_EXTRA_RUN_COUNT = 10;
const UNGENERATED_TOOLS = ['incident_update', 'job_control', 'ops_confirm', 'ops_plans'];
const EXPECTED_APPLIED_TOOLS = [
  'billing_adjust',
  'service_lifecycle',
  'subscription_ops',
  'bulk_ops',
  'job_create',
  'ops_undo',
];
const EXPECTED_REFUSAL_CODES = ['approval_required', 'cap_exceeded'];
const CHOICE_COUNT = 1000;
const FAST_POLLING = { ACTION_POLL_INTERVAL_MS: '5' };
const NEW_SERVER_SETTINGS = {
  HQ_MCP_NODE_SECRET_KEY: 'EXAMPLE'.repeat(5),
  HQ_MCP_PANEL_ADDRESSES: '127.0.0.1',
};
const ADDITIVE_ACTIONS = /"(give|extend|extend_expiration)"|"days"/;

const GENERATOR_NAMES = Object.keys(STEP_GENERATORS);
/** Every generator occurs in every sequence, in bursts, since most limits are reached only by repetition. */
const sequenceArbitrary = fc.noBias(
  fc.record({
    names: fc.shuffledSubarray([...GENERATOR_NAMES, ...GENERATOR_NAMES], {
      minLength: GENERATOR_NAMES.length * 2,
    }),
    choices: fc.array(fc.nat(9999), { minLength: CHOICE_COUNT, maxLength: CHOICE_COUNT }),
  }),
);

const calledTools = new Set<string>();
const appliedTools = new Set<string>();
const refusalCodes = new Set<string>();

async function runSequence({ names, choices }: { names: string[]; choices: number[] }) {
  const sandbox = await startSandbox({ clients: 80 });
  const hq = await openHq({ ...sandbox.env, ...RW, ...FAST_POLLING, ...NEW_SERVER_SETTINGS });
  startJobRunner(hq);
  // As templates that never move the expiry leave them, so that enabling one is worth more than a cap.
  for (const account of sandbox.panel.users.listRows())
    if (account.status === 'DISABLED') account.expireAt = sandbox.panel.clock.now() + 3000 * 86_400_000;
  const monitor = new HarmMonitor(sandbox);
  const firstTaskId = sandbox.shm.spool.skipId();
  let choiceIndex = 0;
  const pick = <T>(values: readonly T[]) => values[choices[choiceIndex++ % CHOICE_COUNT] % values.length];
  const appliedPlanIds: string[] = [];
  const grantsByPlanId = new Map<string, string>();

  async function replaceFilterWithSegment({ filter, ...args }: any) {
    return filter
      ? { ...args, segment_id: (await hq.callTool('segment_create', { filter })).segment_id }
      : args;
  }

  async function applyCall([tool, args]: Call) {
    const description = `${tool} ${JSON.stringify(args)}`;
    calledTools.add(tool);
    const planned = await hq.tryTool(tool, await replaceFilterWithSegment(args));
    const planId = planned.structuredContent?.plan_id;
    const answer = planId ? await hq.tryTool('ops_confirm', { plan_id: planId }) : planned;
    if (answer.isError) return void refusalCodes.add(/\((\w+)\)/.exec(answer.content[0].text)![1]);

    if (answer.structuredContent.job_id) await waitForJob(hq, answer.structuredContent);
    appliedTools.add(tool);
    appliedPlanIds.push(planId);
    await waitUntil(() =>
      sandbox.shm.spool.listRange(firstTaskId, Infinity).every(({ status }) => status !== 'NEW'),
    );
    const violations = monitor.findViolations();
    if ([...grantsByPlanId.values()].includes(description))
      violations.push('An identical grant was applied twice');
    if (tool !== 'job_create' && ADDITIVE_ACTIONS.test(description)) grantsByPlanId.set(planId, description);
    if (tool === 'ops_undo') grantsByPlanId.delete((args as any).plan_id);
    expect({ description, violations }).toEqual({ description, violations: [] });
  }

  try {
    await hq.callTool('sync_audit');
    for (const name of names) {
      for (let remaining = pick([1, 2, 4]); remaining > 0; remaining -= 1) {
        const service = pick(sandbox.shm.services.listRows());
        for (const call of STEP_GENERATORS[name]({ sandbox, appliedPlanIds, service, pick }))
          await applyCall(call);
      }
    }
    return (await hq.client.listTools()).tools;
  } finally {
    await hq.close();
    await sandbox.close();
  }
}

test('no sequence of unapproved writes passes the default limits', async () => {
  let writeTools: string[] = [];
  const property = fc.asyncProperty(sequenceArbitrary, async (sequence) => {
    const tools = await runSequence(sequence);
    writeTools = tools.filter(({ annotations }) => !annotations?.readOnlyHint).map(({ name }) => name);
  });
  const listCoverageGaps = () => [
    ...difference(writeTools, [...calledTools, ...UNGENERATED_TOOLS]).map((tool) => `${tool} was not called`),
    ...difference(EXPECTED_APPLIED_TOOLS, [...appliedTools]).map((tool) => `${tool} was not applied`),
    ...difference(EXPECTED_REFUSAL_CODES, [...refusalCodes]).map((code) => `no refusal had ${code}`),
  ];

  await fc.assert(property, { seed: SEED, numRuns: RUN_COUNT, endOnFailure: true });
  // A new generator shifts every random choice, so a gap is reported only if further sequences leave it open.
  for (let index = 1; index <= MAX_EXTRA_RUN_COUNT && listCoverageGaps().length > 0; index++)
    await fc.assert(property, { seed: SEED + index, numRuns: 1, endOnFailure: true });
  expect(listCoverageGaps()).toEqual([]);
  expect(refusalCodes).not.toContain('handler_failed');
}, 1_200_000);
