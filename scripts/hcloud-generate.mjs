// Makes the operation table from Hetzner's OpenAPI document. It keeps names, types and limits, and no prose.
import { readFileSync, writeFileSync } from 'node:fs';
import { isEqual, mapValues, pick, union } from 'es-toolkit';

const TABLE = new URL('../src/hetzner/api/operations/operations.generated.ts', import.meta.url);
const METHODS = ['get', 'post', 'put', 'patch', 'delete'];
const KEYWORDS = [
  'type',
  'enum',
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'pattern',
  'minItems',
  'maxItems',
];
const WRAPPER_TOOL_NAMES = ['list_servers', 'get_server', 'get_server_metrics'];

const [source, output = TABLE] = process.argv.slice(2);
if (!source) {
  console.error('Usage: npm run hcloud:generate -- <file or URL> [output file]');
  process.exit(1);
}
const document = JSON.parse(await readSource(source));

async function readSource(location) {
  if (!/^https?:\/\//.test(location)) return readFileSync(location, 'utf8');
  const response = await fetch(location);
  if (!response.ok) throw new Error(`${location} returned HTTP ${response.status}`);
  return response.text();
}

/** Applies the changes that Hetzner announced after the document of 2026-07-08. Each is a no-op on a document that has it. */
function addLaterChanges({ paths }) {
  const { parameters } = paths['/networks/{id}/actions'].get;
  const filters = ['type', 'status', 'subnet'].map((name) => ({
    name,
    schema: { type: 'array', items: { type: 'string' } },
  }));
  const answer = { properties: { members: { type: 'array' }, meta: {} } };
  paths['/networks/{id}/members'] ??= {
    get: {
      parameters: [...parameters.filter(({ name }) => ['id', 'page', 'per_page'].includes(name)), ...filters],
      responses: { 200: { content: { 'application/json': { schema: answer } } } },
    },
  };
  for (const [path, { post }] of Object.entries(paths)) {
    if (!path.endsWith('/change_dns_ptr')) continue;
    const body = resolveRef(getJsonSchema(post.requestBody));
    body.required = union(body.required ?? [], ['dns_ptr']);
  }
}

function resolveRef(node) {
  return node?.$ref
    ? resolveRef(
        node.$ref
          .split('/')
          .slice(1)
          .reduce((inner, key) => inner[key], document),
      )
    : node;
}

function getJsonSchema(message) {
  return resolveRef(resolveRef(message)?.content?.['application/json']?.schema);
}

/** Returns the intersection of `left` and `right` as a single shape. */
function mergeShapes(left, right) {
  const shape = { ...left, ...right };
  if (left.properties && right.properties) {
    shape.properties = mapValues({ ...left.properties, ...right.properties }, (inner, name) =>
      mergeShapes(left.properties[name] ?? {}, inner),
    );
  }
  if (left.required && right.required) shape.required = union(left.required, right.required);
  return shape;
}

function toShape(node) {
  const schema = resolveRef(node);
  const shape = pick(schema, KEYWORDS);
  if (shape.maximum >= Number.MAX_SAFE_INTEGER) delete shape.maximum;
  if (schema.items) shape.items = toShape(schema.items);
  if (schema.properties) shape.properties = mapValues(schema.properties, toShape);
  if (schema.required?.length > 0) shape.required = schema.required;
  if (typeof schema.additionalProperties === 'object')
    shape.additionalProperties = toShape(schema.additionalProperties);
  const variants = (schema.oneOf ?? schema.anyOf)?.map(toShape);
  if (variants) return { anyOf: variants.map((variant) => mergeShapes(shape, variant)) };
  return (schema.allOf ?? []).map(toShape).reduce(mergeShapes, shape);
}

function deriveToolName(method, path) {
  const [plural, ...rest] = path.slice(1).split('/');
  const words = rest.filter((segment) => !segment.startsWith('{'));
  const isItem = path.endsWith('}');
  if (plural === 'pricing') return 'get_pricing';
  if (rest[0] === 'actions') return `get_${plural}_actions${isItem ? '_id' : ''}`;
  if (rest.length === 0 && method === 'get') return `list_${plural}`;

  const toSingular = (word) => word.replace(/s$/, '');
  const owner = toSingular(plural);
  if (rest.length === 0) return `create_${owner}`;
  if (isItem) return [{ put: 'update' }[method] ?? method, owner, ...words.map(toSingular)].join('_');
  if (isEqual(words, ['actions'])) return `list_${owner}_actions`;
  if (words.at(-2) === 'actions')
    return [owner, ...words.slice(0, -2).map(toSingular), words.at(-1), 'action'].join('_');
  return [method, owner, ...words].join('_');
}

function toTableRow(method, path, operation, shared = []) {
  const parameters = [...shared, ...(operation.parameters ?? [])].map(resolveRef);
  const properties = Object.fromEntries(parameters.map(({ name, schema }) => [name, toShape(schema)]));
  const required = parameters.filter((parameter) => parameter.required).map(({ name }) => name);
  if (operation.requestBody) properties.body = toShape(getJsonSchema(operation.requestBody));
  if (properties.body?.required) required.push('body');

  const success = Object.entries(operation.responses).find(([status]) => status.startsWith('2'))?.[1];
  const [answer] = Object.keys(getJsonSchema(success)?.properties ?? {}).filter((field) => field !== 'meta');
  const name = deriveToolName(method, path);
  return [
    `${name}${WRAPPER_TOOL_NAMES.includes(name) ? '_raw' : ''}`,
    `${method.toUpperCase()} ${path}`,
    JSON.stringify({ properties, required, answer, deprecated: operation.deprecated || undefined }),
  ];
}

addLaterChanges(document);
const rows = Object.entries(document.paths).flatMap(([path, item]) =>
  METHODS.filter((method) => item[method]).map((method) =>
    toTableRow(method, path, item[method], item.parameters),
  ),
);
const quoteString = (text) => `'${text.replace(/[\\']/g, '\\$&')}'`;
writeFileSync(
  output,
  `// Made by \`npm run hcloud:generate\`; do not edit. The details stay text until an operation is used.
export const ROWS: readonly (readonly [name: string, endpoint: string, details: string])[] = [
${rows.map((row) => `  [${row.map(quoteString).join(', ')}],`).join('\n')}
];
`,
);
console.log(`${rows.length} operations`);
