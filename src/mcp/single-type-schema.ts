type SchemaNode = Record<string, unknown> & { type: string[] };

/** Rewrites each node of a schema whose `type` is an array, which some clients and model APIs reject. */
function createRewriter(
  rewriteNode: (node: SchemaNode) => object,
): (schema: { type: 'object' }) => { type: 'object' } {
  const cache = new WeakMap<object, { type: 'object' }>();
  const reviveNode = (_: string, node: SchemaNode | null): unknown =>
    Array.isArray(node?.type) ? rewriteNode(node) : node;
  return (schema) => {
    const rewritten =
      cache.get(schema) ?? (JSON.parse(JSON.stringify(schema), reviveNode) as { type: 'object' });
    cache.set(schema, rewritten);
    return rewritten;
  };
}

/** Input schemas reach model APIs, where `anyOf` is not portable either. Ajv and Gemini know `nullable`; others ignore it. */
export const toSingleTypeInput = createRewriter(({ type: types, ...keywords }) => {
  const valueTypes = types.filter((type) => type !== 'null');
  if (valueTypes.length === 1) return { type: valueTypes[0], nullable: true, ...keywords };
  // No single type fits, so the description names them, and the server's validation enforces them.
  return {
    ...keywords,
    description: [keywords.description, `Type: ${types.join(' or ')}`].filter(Boolean).join('. '),
  };
});

/** Clients validate results against output schemas, so these must keep their exact meaning. */
export const toSingleTypeOutput = createRewriter(({ type: types, ...keywords }) => ({
  ...keywords,
  anyOf: types.map((type) => ({ type })),
}));
