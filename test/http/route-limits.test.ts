import { serveCallers, getCallerToken } from '../support/callers.js';
import { useSandbox } from '../support/systems.js';
import { RW } from '../support/writes.js';

const sandbox = useSandbox();
const LIMIT = 300;
const APPROVER = { may_approve: true, allow_tools: ['platform_probe'] };
const PLAN_ID = '00000000-0000-4000-8000-000000000000';

test.each([
  ['/v1/tools', ['GET /v1/openapi.json', 'HEAD /v1/tools', 'GET /V1/Tools/'], '/v1/journal'],
  ['/v1/approvals', [`POST /v1/approvals/${PLAN_ID}/approve`, `GET /v1/approvals/${PLAN_ID}`], '/v1/tools'],
  ['/v1/journal', ['GET /v1/journal/?limit=1'], '/v1/approvals'],
])('%s is limited for each caller, together with %j', async (path, sameGroup, otherGroupPath) => {
  const { as } = await serveCallers({ ...sandbox.env, ...RW }, { anna: APPROVER, boris: APPROVER });
  for (let index = 0; index < LIMIT; index++)
    expect((await as('anna').sendRequest('GET', path)).status).toBe(200);

  const { status, headers, body } = await as('anna').sendRequest('GET', path);
  expect([status, body.error.code]).toEqual([429, 'budget']);
  expect(Number(headers.get('retry-after'))).toBeGreaterThan(0);
  for (const [method, route] of sameGroup.map((endpoint) => endpoint.split(' '))) {
    const response = await fetch(as('anna').url + route, {
      method,
      headers: { authorization: `Bearer ${getCallerToken('anna')}` },
    });
    expect([route, response.status]).toEqual([route, 429]);
  }
  const unaffected = [
    await as('boris').sendRequest('GET', path),
    await as('anna').sendRequest('GET', otherGroupPath),
    await as('anna').sendRequest('POST', '/v1/tools/platform_probe'),
  ];
  expect(unaffected.map((response) => response.status)).toEqual([200, 200, 200]);
});

test("a caller's higher rate_limit raises the limit", async () => {
  const rate_limit = { calls: LIMIT + 1, seconds: 60 };
  const { as } = await serveCallers(sandbox.env, { anna: { allow_tools: [], rate_limit } });
  const statuses: number[] = [];
  for (let index = 0; index < LIMIT + 2; index++)
    statuses.push((await as('anna').sendRequest('GET', '/v1/tools')).status);
  expect(statuses.indexOf(429)).toBe(LIMIT + 1);
});
