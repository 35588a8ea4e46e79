import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { serveCallers } from './callers.js';
import { connectHq, type Env } from './hq.js';
import { RW } from './writes.js';

/** A server with two authors and an approver, reached over REST. */
export async function serveApprovals(env: Env) {
  const callers = { agent: { mode: 'rw' }, colleague: { mode: 'rw' }, approver: { may_approve: true } };
  const http = await serveCallers({ ...RW, ...env }, callers);
  const approver = http.as('approver');
  const callTool = async (tool: string, args: object, caller = 'agent') =>
    (await http.as(caller).sendRequest('POST', `/v1/tools/${tool}`, args)).body;
  const createPlan = async (tool: string, args: object, caller?: string) => {
    const answer = await callTool(tool, args, caller);
    expect(answer).toMatchObject({ data: { status: 'plan' } });
    return answer.data;
  };
  const getReview = async ({ plan_id }) =>
    (await approver.sendRequest('GET', `/v1/approvals/${plan_id}`)).body;
  return {
    http,
    approver,
    callTool,
    createPlan,
    getReview,
    reviewNewPlan: async (tool: string, args: object) => getReview(await createPlan(tool, args)),
    confirmPlan: ({ plan_id }, caller?: string) => callTool('ops_confirm', { plan_id }, caller),
    sendDecision: ({ plan_id }, decision: string, body?: object) =>
      approver.sendRequest('POST', `/v1/approvals/${plan_id}/${decision}`, body),
  };
}

/** A stdio client that submits `content` in every elicitation, and records the messages. */
export async function connectWithElicitation(env: Env, content: Record<string, string | boolean>) {
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { elicitation: { form: {} } } });
  const messages: string[] = [];
  client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
    messages.push(params.message);
    return { action: 'accept', content };
  });
  return { hq: await connectHq({ ...RW, ...env }, client), messages };
}
