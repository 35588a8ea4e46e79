import { spawnSync } from 'node:child_process';
import { omit, pick } from 'es-toolkit';
import { encode } from 'gpt-tokenizer/encoding/o200k_base';
import { getOutputSchema } from '../../src/toolkit/output/output-schema.js';
import type { ToolSpec } from '../../src/toolkit/tool-spec.js';
import { connectHq } from '../support/hq.js';
import { formatSchema } from '../support/schema-format.js';
import { TOOLS } from './catalogue.js';

// Listing contacts no backend, so the URLs can point to a closed port.
const CLOSED_PORT_URL = 'http://127.0.0.1:9';
const BACKENDS = {
  shm: { SHM_BASE_URL: CLOSED_PORT_URL, SHM_ADMIN_AUTH: 'admin:unused' },
  remna: { REMNA_BASE_URL: CLOSED_PORT_URL, REMNA_API_TOKEN: 'unused' },
  hetzner: { HETZNER_API_BASE: CLOSED_PORT_URL, HETZNER_API_TOKEN: 'unused' },
};
const PERMISSIONS = {
  ro: {},
  rw: { HQ_MCP_MODE: 'rw' },
  'bot without a customer': { HQ_MCP_PROFILE: 'bot' },
  'bot with a customer': { HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENT_ID: '1' },
  'staff bot in rw': { HQ_MCP_PROFILE: 'bot', HQ_MCP_BOT_CLIENTS: 'any', HQ_MCP_MODE: 'rw' },
};
const BACKEND_SETS = [
  'shm',
  'remna',
  'hetzner',
  'shm remna',
  'shm hetzner',
  'remna hetzner',
  'shm remna hetzner',
];

async function listTools(backends: string, permissions: object) {
  const hq = await connectHq(
    Object.assign({}, ...backends.split(' ').map((name) => BACKENDS[name]), permissions),
  );
  const { tools } = await hq.client.listTools();
  expect(hq.listRequests()).toEqual([]);
  return tools;
}

/** Joins `words` into lines, so that a change shows as a short diff. */
function wrapWords(words: string[]) {
  return words
    .join(' ')
    .replaceAll(/(.{1,100})(?: |$)/g, '$1\n')
    .trim();
}

test.each(BACKEND_SETS.flatMap((set) => Object.keys(PERMISSIONS).map((permissions) => [set, permissions])))(
  'the tools of %s, %s',
  async (set, permissions) => {
    const tools = await listTools(set, PERMISSIONS[permissions]);
    expect(wrapWords(tools.map(({ name }) => name))).toMatchSnapshot();
  },
);

describe('schemas', () => {
  function formatOutputSchema(tool: ToolSpec) {
    return formatSchema(omitEnvelope(getOutputSchema(tool)));
  }

  function omitEnvelope({ anyOf, properties, ...schema }: any) {
    if (anyOf) return { ...schema, anyOf: anyOf.map(omitEnvelope) };
    return { ...schema, properties: omit(properties, ['warnings', 'degraded']) };
  }

  test('of inputs', async () => {
    const toolsets = [...new Set(TOOLS.map(({ toolset }) => toolset))].join();
    const tools = await listTools(BACKEND_SETS.at(-1)!, { ...PERMISSIONS.rw, HQ_MCP_TOOLSETS: toolsets });
    expect(tools).toHaveLength(TOOLS.length);
    for (const { name, inputSchema, annotations } of tools)
      expect(formatSchema({ ...inputSchema, ...annotations })).toMatchSnapshot(name);
  });

  test('of outputs', () => {
    // A schema that several tools share is stored once, with their names.
    for (const [output, tools] of Map.groupBy(TOOLS, formatOutputSchema)) {
      const [name, ...otherNames] = tools.map((tool) => tool.name).toSorted();
      const sharedBy = otherNames.length > 0 ? `\nShared with:\n${wrapWords(otherNames)}` : '';
      expect(output + sharedBy).toMatchSnapshot(name);
    }
  });

  test('of warnings and degraded, which every result has', () => {
    const { properties } = getOutputSchema(TOOLS[0]);
    const envelope = pick(properties ?? {}, ['warnings', 'degraded']);
    expect(
      formatSchema({ type: 'object', properties: envelope, required: Object.keys(envelope) }),
    ).toMatchSnapshot();
  });
});

test.each([
  ['ro', 8000],
  ['rw', 13_000],
])('with all three systems the listing in %s is under %d tokens', async (permissions, budget) => {
  expect(
    encode(JSON.stringify(await listTools(BACKEND_SETS.at(-1)!, PERMISSIONS[permissions]))).length,
  ).toBeLessThan(budget);
});

test('the generated documentation pages are up to date', () => {
  expect(
    spawnSync(process.execPath, ['scripts/tool-reference.mjs', '--check'], { encoding: 'utf8' }),
  ).toMatchObject({ status: 0, stderr: '' });
});
