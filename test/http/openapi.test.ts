import { Ajv2020 } from 'ajv/dist/2020.js';
import { serveHttp } from '../support/http.js';
import { useSandbox } from '../support/systems.js';
import { RW } from '../support/writes.js';

const sandbox = useSandbox();

async function loadDocument() {
  const http = await serveHttp({ ...sandbox.env, ...RW });
  const document = (await http.sendRequest('GET', '/v1/openapi.json')).body;
  const ajv = new Ajv2020({ strict: false, validateFormats: false }).addSchema(document, 'openapi');
  const compileResponseSchema = (tool: string) =>
    ajv.compile({
      $ref: `openapi#/paths/~1v1~1tools~1${tool}/post/responses/200/content/application~1json/schema`,
    });
  return { http, document, compileResponseSchema };
}

test("a tool's 200 response validates its masked REST result, and rejects another tool's", async () => {
  const { http, compileResponseSchema } = await loadDocument();
  const { login, userId } = sandbox.cases.healthy;
  const calls = Object.entries({
    client_search: { text: login },
    user_flags: { user_id: userId, fields: { comment: 'Called back' } },
  });
  const responses = await Promise.all(
    calls.map(([tool, args]) => http.sendRequest('POST', `/v1/tools/${tool}`, args)),
  );
  expect(calls.map(([tool]) => responses.map(({ body }) => compileResponseSchema(tool)(body)))).toEqual([
    [true, false],
    [false, true],
  ]);
});

test('every reference resolves, and write tools share one result schema', async () => {
  const { http, document, compileResponseSchema } = await loadDocument();
  const { tools } = (await http.sendRequest('GET', '/v1/tools')).body;
  for (const { name } of tools) expect(() => compileResponseSchema(name)).not.toThrow();
  for (const name of ['billing_adjust', 'host_edit', 'hcloud_server_power'])
    expect(JSON.stringify(document.paths[`/v1/tools/${name}`])).toContain('#/components/schemas/WriteResult');
});
