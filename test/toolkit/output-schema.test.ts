import { Ajv2020 } from 'ajv/dist/2020.js';
import * as z from 'zod';
import { markPageable, markPersonal, NoArguments } from '../../src/toolkit/index.js';
import { ToolAccess } from '../../src/toolkit/tool-access.js';
import { connectHq, type Env } from '../support/hq.js';
import { serveHttp } from '../support/http.js';
import { useSandbox } from '../support/systems.js';

const sandbox = useSandbox({ clients: 0 });

function registerTool({ app }: { app: any }, output: z.ZodType, result: object) {
  const spec = {
    name: 'example',
    description: '',
    input: NoArguments,
    output,
    backends: [],
    toolset: 'support',
  };
  app.get(ToolAccess).registerTool(spec, { handleCall: async () => result });
}

test('personal data is masked over REST by its mark, whatever its key', async () => {
  const http = await serveHttp(sandbox.env);
  const owner = z.lazy(() => z.object({ nick: markPersonal(z.string()).nullable(), id: z.number() }));
  const output = z.object({
    rows: z.array(z.union([owner, z.string()])),
    byChat: z.record(z.string(), markPersonal(z.number()).describe('A chat').optional()),
  });
  const result = { rows: [{ nick: 'Anna', id: 1 }, { nick: null, id: 2 }, 'plain'], byChat: { a: 5 } };
  registerTool(http, output, result);

  const marker = '<forbidden:bot>';
  expect((await http.sendRequest('POST', '/v1/tools/example', {})).body.data).toMatchObject({
    rows: [{ nick: marker, id: 1 }, { nick: null, id: 2 }, 'plain'],
    byChat: { a: marker },
  });
  expect((await (await http.connectMcp()).callTool({ name: 'example' })).structuredContent).toMatchObject(
    result,
  );
});

test.each([
  ['rows', true],
  ['notes', false],
])('truncating %s moves next_offset: %s', async (longList, isMoved) => {
  const hq = await connectHq({ ...sandbox.env, MAX_OUTPUT_BYTES: '2000' });
  const list = z.array(z.string());
  const paging = { offset: z.number(), next_offset: z.number().nullable() };
  const result = {
    offset: 0,
    next_offset: null,
    rows: ['a'],
    notes: ['a'],
    [longList]: Array(900).fill('row'),
  };
  registerTool(hq, z.object({ ...paging, rows: markPageable(list), notes: list }), result);

  const answer = await hq.callTool('example');
  expect(answer[longList].length).toBeLessThan(900);
  expect(answer.next_offset).toBe(isMoved ? answer.rows.length : null);
});

test('outputSchema is listed only with HQ_MCP_OUTPUT_SCHEMAS, and describes the result', async () => {
  const findSchema = async (env: Env) => {
    const { tools } = await (await connectHq({ ...sandbox.env, ...env })).client.listTools();
    return tools.find(({ name }) => name === 'client_search')!.outputSchema;
  };
  expect(await findSchema({})).toBeUndefined();

  const validate = new Ajv2020({ strict: false }).compile(
    (await findSchema({ HQ_MCP_OUTPUT_SCHEMAS: 'true' }))!,
  );
  const result = await (
    await connectHq(sandbox.env)
  ).callTool('client_search', { text: sandbox.cases.healthy.login });
  expect([result.matches.length, validate(result), validate({ ...result, items: 'one' })]).toEqual([
    1,
    true,
    false,
  ]);
});
