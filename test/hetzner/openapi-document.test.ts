import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { mapValues, merge, omit } from 'es-toolkit';
import { OPERATIONS } from '../../src/hetzner/api/operations/operations.js';
import { PACKAGE_ROOT } from '../../src/settings/package-info.js';
import { hcloudSpec, type SpecOperation } from '../support/hcloud-spec.js';
import { registerCleanup, type Hq, openHq, createTemporaryDirectory } from '../support/hq.js';
import { expectSafeResult } from '../support/result-assertions.js';
import { useSandbox } from '../support/systems.js';
import type { Interceptor } from '../support/tap.js';
import { UNATTENDED } from '../support/writes.js';
import { getHetznerOnlyEnv, createJsonResponse, createPageResponse } from './support.js';

const JSON_TYPE = 'application/json';
const SECRET_FIELDS = {
  root_password: 'EXAMPLE-root-password',
  password: 'EXAMPLE-console-password',
  wss_url: 'wss://console.example.net/?token=EXAMPLE-console-token',
  tsig_key: 'EXAMPLE-tsig-key',
};

/** A value with every field of `schema`. `overrides` replaces fields by name. */
function createSample(schema: any, overrides: Record<string, unknown>): any {
  if (schema.oneOf) return createSample(schema.oneOf[0], overrides);
  if (schema.allOf) return schema.allOf.map((part) => createSample(part, overrides) ?? {}).reduce(merge);
  if (schema.properties)
    return mapValues(schema.properties, (inner, name: string) =>
      name in overrides && !inner.oneOf ? overrides[name] : createSample(inner, overrides),
    );
  if (schema.items) return [createSample(schema.items, overrides)];
  const byType = { string: 'text', integer: schema.minimum ?? 1, number: 1, boolean: true, object: {} };
  return schema.enum?.[0] ?? schema.example ?? byType[[schema.type].flat()[0]];
}

const REQUESTED_VALUES = {
  delete: true,
  change: true,
  description: 'asked',
  name: 'asked',
  server_type: 'cx33',
  load_balancer_type: 'lb11',
  location: 'fsn1',
  size: 500,
  ttl: 777,
  labels: { a: 'b' },
  ip_range: '10.0.0.0/8',
  iso: 'other',
  assignee_id: 7,
  remove_from: [{ type: 'server', server: { id: 42 } }],
  records: [{ value: 'new', comment: 'c' }],
};

function buildArguments({ parameters, requestBody }: SpecOperation) {
  const body = requestBody && createSample(requestBody.content[JSON_TYPE].schema, REQUESTED_VALUES);
  if (typeof body?.server === 'number') body.server = 7;
  return {
    ...Object.fromEntries(parameters.map(({ name, schema }) => [name, createSample(schema, {})])),
    ...(body && { body }),
  };
}

/** For every write, one of these states differs from its result and meets its preconditions. */
const STATES = [
  {
    status: 'off',
    rescue_enabled: false,
    backup_window: null,
    assignee_id: null,
    applied_to: [],
    algorithm: { type: 'least_connections' },
  },
  { status: 'running', rescue_enabled: true, backup_window: '22-02' },
  { status: 'off', applied_to: [{ type: 'server', server: { id: 42 } }] },
  {
    status: 'off',
    server: null,
    assignee_id: null,
    auto_delete: false,
    ipv4: null,
    placement_group: null,
    private_net: [],
    services: [],
  },
  { type: 'snapshot' },
];

/** Generates responses from the document's schemas, except prices, which come from the sandbox. */
function createSchemaResponder(state: object): Interceptor {
  return async (request, pass) => {
    if (request.path === '/pricing') return pass();
    const [status, response] = Object.entries(hcloudSpec!.findOperation(request)!.responses)[0];
    const schema = response.content?.[JSON_TYPE].schema;
    if (!schema) return { status: Number(status), body: '' };
    const action = { id: 1, command: 'any', status: 'success' };
    const body = createSample(schema, {
      // In a server's own response, `server` is the resource and not a reference.
      ...(request.path.startsWith('/servers') ? omit(state as { server?: null }, ['server']) : state),
      protection: { delete: false, rebuild: false, change: false },
      action,
      actions: [action],
      next_actions: [],
      ...SECRET_FIELDS,
    });
    for (const resource of Object.values<any>(body)) {
      if (resource?.server_type) resource.server_type.id = 101;
      if (resource?.load_balancer_type) Object.assign(resource.load_balancer_type, { id: 1, name: 'lb00' });
    }
    return body.meta
      ? createPageResponse(
          Object.keys(body).find((field) => field !== 'meta')!,
          [],
        )
      : createJsonResponse(body, Number(status));
  };
}

(hcloudSpec ? describe : describe.skip)("against Hetzner's document, when HQ_HCLOUD_SPEC names it", () => {
  const spec = hcloudSpec!;
  const operations = hcloudSpec?.listOperations() ?? [];
  const sandbox = useSandbox({ clients: 60 });
  let hq: Hq;
  beforeAll(async () => {
    hq = await openHq({
      ...getHetznerOnlyEnv(sandbox),
      ...UNATTENDED,
      ACTION_POLL_TIMEOUT_MS: '20',
      HQ_MCP_MAX_MONTHLY_COST: '1000',
    });
  });
  afterAll(() => hq.close());

  test('the committed table matches the generator output', () => {
    const directory = createTemporaryDirectory();
    registerCleanup({ close: () => rmSync(directory, { recursive: true }) });
    const outputPath = join(directory, 'table.ts');
    execFileSync(process.execPath, [
      join(PACKAGE_ROOT, 'scripts/hcloud-generate.mjs'),
      process.env.HQ_HCLOUD_SPEC!,
      outputPath,
    ]);
    expect(readFileSync(outputPath, 'utf8')).toBe(
      readFileSync(join(PACKAGE_ROOT, 'src/hetzner/api/operations/operations.generated.ts'), 'utf8'),
    );
  });

  for (const operation of operations) {
    const endpoint = `${operation.method} ${operation.path}`;
    test(`${endpoint} sends a request that conforms to the document`, async () => {
      const { tool } = OPERATIONS.find((each) => each.endpoint === endpoint)!;
      const args = buildArguments(operation);
      hq.hetzner.requests.length = 0;
      let result: any;
      for (const state of STATES) {
        hq.hetzner.interceptor = createSchemaResponder(state);
        result = await hq.tryTool(tool, args);
        if (!result.isError) break;
      }
      expect(result).not.toMatchObject({ isError: true });
      expectSafeResult(result.structuredContent);
      if (operation.method !== 'GET')
        expectSafeResult(await hq.callTool('ops_confirm', { plan_id: result.structuredContent.plan_id }));

      const requests = hq
        .listRequests()
        .map((request) => ({ ...request, body: request.body ? JSON.parse(request.body) : undefined }));
      expect(requests.flatMap((request) => spec.validateRequest(request))).toEqual([]);
      const operationRequests = requests.filter((request) => spec.findOperation(request) === operation);
      expect(operationRequests.map(({ body }) => body)).toEqual([args.body]);
      const queried = operation.parameters
        .filter((parameter) => parameter.in === 'query')
        .map(({ name }) => name);
      expect(new Set(operationRequests[0].query.keys())).toEqual(new Set(queried));
    });
  }
});
