import type { JsonSchema } from '../../toolkit/arguments/input-schema.js';

export type Row = [name: string, type: string, description: string];

/** Returns one row per argument. Nested properties follow their parent, with `prefix` as their path. */
export function buildArgumentRows({ properties = {}, required = [] }: JsonSchema, prefix = ''): Row[] {
  return Object.entries(properties).flatMap(([name, schema]): Row[] => {
    const { minimum, maximum, enum: choices = schema.items?.enum } = schema;
    const facts = [
      required.includes(name) && 'required',
      schema.description,
      choices?.map(String).join(' | '),
      minimum !== undefined && `at least ${minimum}`,
      maximum !== undefined && `at most ${maximum}`,
      schema.pattern && `matches ${schema.pattern}`,
      schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
    ];
    return [
      [prefix + name, formatArgumentType(schema), facts.filter(Boolean).join('; ')],
      ...buildArgumentRows(schema.items ?? schema, `${prefix}${name}${schema.items ? '[]' : ''}.`),
    ];
  });
}

function formatArgumentType({ type = 'any', items }: JsonSchema): string {
  return items ? `${formatArgumentType(items)}[]` : [type].flat().join('|');
}

export function formatColumns(rows: Row[]): string {
  const getColumnWidth = (column: 0 | 1): number => Math.max(...rows.map((row) => row[column].length));
  return rows
    .map(([name, type, description]) =>
      `  ${name.padEnd(getColumnWidth(0))}  ${type.padEnd(getColumnWidth(1))}  ${description}`.trimEnd(),
    )
    .join('\n');
}
