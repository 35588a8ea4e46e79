import { getOutputSchema } from '../../src/toolkit/output/output-schema.js';
import { TOOLS } from './catalogue.js';

const ENVELOPE_KEYS = ['warnings', 'degraded'];

function listVariants(schema: any): any[] {
  return (schema.anyOf ?? schema.oneOf)?.flatMap(listVariants) ?? [schema];
}

/** Yields every object schema within `schema`, with the path of the value that it describes. */
function* iterateObjectSchemas(schema: any, path: string): Generator<[path: string, properties: object]> {
  for (const { properties, items, additionalProperties } of listVariants(schema)) {
    if (properties) yield [path, properties];
    const children = { ...properties, '[]': items, '*': additionalProperties };
    for (const [key, child] of Object.entries(children))
      if (child) yield* iterateObjectSchemas(child, `${path}.${key}`);
  }
}

function isLooseObject({ properties, additionalProperties }: any) {
  return (
    additionalProperties !== false && Object.keys(properties).every((key) => ENVELOPE_KEYS.includes(key))
  );
}

function isList(schema: any) {
  return listVariants(schema).some(({ type }) => type === 'array');
}

function isPageableList(schema: any) {
  return [schema, ...listVariants(schema)].some((variant) => variant['x-pageable']);
}

test('every tool declares an output schema that is more than a loose object', () => {
  const untyped = TOOLS.filter((tool) => listVariants(getOutputSchema(tool)).every(isLooseObject));
  expect(untyped.map(({ name }) => name)).toEqual([]);
});

test('a list with a sibling next_offset is marked pageable', () => {
  const pagedObjects = TOOLS.flatMap((tool) => [
    ...iterateObjectSchemas(getOutputSchema(tool), tool.name),
  ]).filter(([, properties]) => 'next_offset' in properties && Object.values(properties).some(isList));
  // Of several sibling lists, the paging fields describe only one.
  const unmarked = pagedObjects.filter(([, properties]) => !Object.values(properties).some(isPageableList));
  expect(pagedObjects).not.toEqual([]);
  expect(unmarked.map(([path]) => path)).toEqual([]);
});
