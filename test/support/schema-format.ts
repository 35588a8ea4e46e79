import { omit } from 'es-toolkit';

const MAX_LINE_LENGTH = 100;
const STRUCTURAL_KEYWORDS = [
  'type',
  'properties',
  'required',
  'additionalProperties',
  'items',
  'prefixItems',
  'anyOf',
  'oneOf',
  'enum',
  'const',
  '$ref',
  '$defs',
  'description',
];

/** Zod adds these to every record and integer, so they carry no information. */
const IMPLIED_KEYWORDS = new Set([
  'propertyNames={"type":"string"}',
  `minimum=${Number.MIN_SAFE_INTEGER}`,
  `maximum=${Number.MAX_SAFE_INTEGER}`,
]);

/**
 * Formats a JSON Schema like a TypeScript type, for snapshots that a reviewer can read. Other keywords follow the
 * type as `@keyword=value`, and `...` marks an object that allows undeclared keys.
 */
export function formatSchema(schema: any, indent = ''): string {
  if (typeof schema === 'boolean') return schema ? 'unknown' : 'never';
  const keywords = Object.entries(omit(schema, STRUCTURAL_KEYWORDS))
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) =>
      value === true && name.startsWith('x-') ? name : `${name}=${JSON.stringify(value)}`,
    )
    .filter((keyword) => !IMPLIED_KEYWORDS.has(keyword))
    .map((keyword) => `@${keyword}`);
  const description = schema.description ? [`/* ${schema.description} */`] : [];
  const definitions = Object.entries(schema.$defs ?? {}).map(
    ([name, definition]) => `where ${name} = ${formatSchema(definition, indent)}`,
  );
  return [formatType(schema, indent), ...keywords, ...description, ...definitions].join(' ');
}

function formatType(schema: any, indent: string): string {
  const variants = schema.anyOf ?? schema.oneOf;
  if (variants) return variants.map((variant) => formatSchema(variant, indent)).join(' | ');
  if (schema.$ref) return schema.$ref.split('/').at(-1);
  const literals = 'const' in schema ? [schema.const] : schema.enum;
  if (literals) return literals.map(formatLiteral).join(' | ');
  return [schema.type ?? 'unknown']
    .flat()
    .map((type) => {
      if (type === 'object') return formatObject(schema, indent);
      if (type !== 'array') return type;
      if (schema.prefixItems)
        return `[${schema.prefixItems.map((item) => formatSchema(item, indent)).join(', ')}]`;
      const item = formatSchema(schema.items ?? true, indent);
      return /^\w+$/.test(item) ? `${item}[]` : `Array<${item}>`;
    })
    .join(' | ');
}

function formatLiteral(value: unknown): string {
  return typeof value === 'string' ? `'${value}'` : JSON.stringify(value);
}

function formatObject({ properties, required = [], additionalProperties }: any, indent: string): string {
  if (!properties && additionalProperties === undefined) return 'object';
  const memberIndent = `${indent}  `;
  const members = Object.entries(properties ?? {}).map(
    ([name, property]) =>
      `${name}${required.includes(name) ? '' : '?'}: ${formatSchema(property, memberIndent)}`,
  );
  if (additionalProperties) members.push(`...${formatSchema(additionalProperties, memberIndent)}`);
  if (members.length === 0) return '{}';
  const inline = `{ ${members.join(', ')} }`;
  if (indent.length + inline.length <= MAX_LINE_LENGTH && !inline.includes('\n')) return inline;
  return `{\n${members.map((member) => `${memberIndent}${member}\n`).join('')}${indent}}`;
}
