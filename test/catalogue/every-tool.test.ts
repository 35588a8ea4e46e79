import { Ajv } from 'ajv';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { describeTool } from '../../src/toolkit/tool-listing.js';
import { connectHq } from '../support/hq.js';
import { serveHttp } from '../support/http.js';
import { expectSafeResult } from '../support/result-assertions.js';
import { useSandbox } from '../support/systems.js';
import { TOOLS } from './catalogue.js';
import { SAMPLES } from './samples.js';

const sandboxes = { current: useSandbox(), next: useSandbox({ shmVersion: '3.0' }) };
const getSandbox = (name: string) => (SAMPLES[name]?.shm3 ? sandboxes.next : sandboxes.current);
const getEnv = (name: string, overrides = {}) => ({
  ...getSandbox(name).env,
  ...SAMPLES[name].env,
  ...overrides,
});
const getSampleCalls = (name: string, customer = getSandbox(name).cases.healthy) =>
  SAMPLES[name].calls(customer, getSandbox(name));

const ajv = new Ajv({ strict: false });

const UNPORTABLE =
  /"(anyOf|oneOf|allOf|const|exclusiveM\w+|uniqueItems|propertyNames|additionalProperties|\$ref)":/;

function listPersonalData({ cases }: Sandbox) {
  const people = Object.values(cases).flatMap(
    ({ login, email, phone, telegramId, telegramName, panelUsername }) => [
      login,
      email,
      phone,
      telegramId,
      telegramName,
      panelUsername && `"${panelUsername}"`,
    ],
  );
  return people.filter((each) => each !== undefined).map(String);
}

/** Returns every client, service and panel user id in `result`. */
function extractIds(result: unknown) {
  return [
    ...JSON.stringify(result).matchAll(
      /"(?:shm_)?(?:user_id|userId|usedBy|user_service_id|userServiceId)":"?(\d+)/g,
    ),
  ].map(([, id]) => Number(id));
}

describe.each(TOOLS.map((tool) => [tool.name, tool] as const))('%s', (name, tool) => {
  test('has a name, description and input schema that MCP clients accept', () => {
    const { description, inputSchema } = describeTool(tool);
    expect(name).toMatch(/^[a-z][a-z_]{2,52}$/);
    expect(description.length).toBeLessThan(2048);
    expect(inputSchema).toMatchObject({ type: 'object', properties: expect.any(Object) });
    expect(JSON.stringify(inputSchema)).not.toMatch(UNPORTABLE);
    expect(JSON.stringify(inputSchema).length).toBeLessThan(5000);
  });

  // Write tools are covered by write-tools.test.ts, and named Hetzner reads by test/hetzner.
  if (tool.access === 'rw' || tool.toolset === 'hetzner-all') return;

  if (SAMPLES[name]?.needsDatabase) {
    test('explains how to reach its database when none is configured', async () => {
      const hq = await connectHq(getEnv(name));
      for (const args of getSampleCalls(name))
        expect(await hq.expectToolError(name, args)).toContain('ssh -N -L');
    });
    return;
  }

  test('responds over MCP and REST within the token budget, with no secret and no write', async () => {
    const http = await serveHttp(getEnv(name));
    const client = await http.connectMcp();
    const validateInput = ajv.compile(describeTool(tool).inputSchema);
    for (const args of getSampleCalls(name)) {
      const result: any = await client.callTool({ name, arguments: { ...args } });
      const rest = await http.sendRequest('POST', `/v1/tools/${name}`, args);
      expect(result).toMatchObject({ structuredContent: { warnings: expect.any(Array), degraded: [] } });
      expect([validateInput(args), rest.status]).toEqual([true, 200]);
      expectSafeResult(JSON.parse(result.content[0].text));
      expectSafeResult(rest.body);
    }
    expect(http.listWrites()).toEqual([]);
  });

  if (!tool.bots) return;

  test('shows a staff bot no personal data', async () => {
    const hq = await connectHq(getEnv(name, { HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENTS: 'any' }));
    for (const args of getSampleCalls(name)) {
      const text = JSON.stringify(await hq.callTool(name, args));
      expect(listPersonalData(getSandbox(name)).filter((each) => text.includes(each))).toEqual([]);
    }
  });

  test('shows a customer-scoped bot no other customer, whichever ids it passes', async () => {
    const { healthy: own, deviceLimitReached: other } = getSandbox(name).cases;
    const unknown = { ...other, userId: 9_999_991, userServiceId: 9_999_992, panelUserId: 9_999_993 };
    const hq = await connectHq(
      getEnv(name, { HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENT_ID: String(own.userId) }),
    );
    const callForCustomer = (customer) =>
      Promise.all(getSampleCalls(name, customer).map((args) => hq.tryTool(name, args)));
    const [ownResults, otherResults, unknownResults] = [
      await callForCustomer(own),
      await callForCustomer(other),
      await callForCustomer(unknown),
    ];

    const { shm } = await hq.callTool('client_overview');
    const ownIds = [
      own.userId,
      own.panelUserId,
      ...shm.services.data.map((service) => service.user_service_id),
    ];
    expect(ownResults.some(({ isError }) => !isError)).toBe(true);
    expect(
      extractIds([...ownResults, ...otherResults].map((result) => result.structuredContent)).filter(
        (id) => !ownIds.includes(id),
      ),
    ).toEqual([]);
    const getErrorTexts = (results) => results.map(({ isError, content }) => isError && content[0].text);
    expect(getErrorTexts(otherResults)).toEqual(getErrorTexts(unknownResults));
  });
});
