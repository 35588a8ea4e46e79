import type { Hq } from './hq.js';
import { createPlan } from './writes.js';

/** Asserts that the plan needs approval for `reason`, and that confirming it without one writes nothing. */
export async function expectApprovalRequired(hq: Hq, tool: string, args: object, reason: RegExp) {
  const writeCount = hq.listWrites().length;
  const planned = await createPlan(hq, tool, args);
  expect({ args, reason: planned.approval?.reason }).toEqual({ args, reason: expect.stringMatching(reason) });
  expect(await hq.expectToolError('ops_confirm', { plan_id: planned.plan_id })).toContain(
    'approval_required',
  );
  expect(hq.listWrites()).toHaveLength(writeCount);
  return planned;
}
