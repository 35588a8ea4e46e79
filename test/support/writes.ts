import type { Hq } from './hq.js';

export const RW = { HQ_MCP_MODE: 'rw' };
/** Disables approval, for tests of a tool's own behaviour. Approval is tested with the default policy. */
export const UNATTENDED = { ...RW, HQ_MCP_APPROVAL: 'never' };

/** Creates a plan, and asserts that no write was sent. */
export async function createPlan(hq: Hq, tool: string, args: object) {
  const writesBefore = hq.listWrites().length;
  const planned = await hq.callTool(tool, args);
  expect([planned.status, hq.listWrites().length]).toEqual(['plan', writesBefore]);
  return planned;
}

/** Plans and confirms. The outcome must be one of `outcomes`. */
export async function applyWrite(hq: Hq, tool: string, args: object, outcomes = ['verified']) {
  const planned = await createPlan(hq, tool, args);
  const confirmation = await hq.callTool('ops_confirm', { plan_id: planned.plan_id });
  expect(confirmation).toMatchObject({
    verification: { outcome: expect.stringMatching(`^(${outcomes.join('|')})$`) },
  });
  return { ...confirmation, plan: planned };
}

export function undoWrite(hq: Hq, { plan_id }: { plan_id: string }, outcomes?: string[]) {
  return applyWrite(hq, 'ops_undo', { plan_id }, outcomes);
}

/** Forwards each write to its backend, then closes the socket without a response. */
export function dropWriteResponses(hq: Pick<Hq, 'taps'>) {
  for (const tap of hq.taps) {
    tap.interceptor = async (request, next) => {
      const response = await next();
      return tap.writes.includes(request) ? undefined : response;
    };
  }
}

/** Responds to each write with `status`, without forwarding it. */
export function discardWrites(hq: Pick<Hq, 'taps'>, status: number, body = '{"data":[],"response":{}}') {
  for (const tap of hq.taps)
    tap.interceptor = async (request, next) => (tap.writes.includes(request) ? { status, body } : next());
}
