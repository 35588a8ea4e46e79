import { memoize } from 'es-toolkit';
import * as z from 'zod';
import { classifyField } from '../../redaction/field-rules.js';
import type { ToolSpec } from '../tool-spec.js';

type JsonSchema = z.core.JSONSchema.JSONSchema;

/** What the framework adds to every result. */
const ENVELOPE = z.lazy(() =>
  z.object({
    warnings: z.array(z.object({ code: z.string(), message: z.string(), remedy: z.string().optional() })),
    degraded: z.array(
      z.object({
        system: z.string(),
        reason: z.string(),
        error: z.string(),
        remedy: z.string(),
        withheld: z.string(),
      }),
    ),
  }),
);

/** The `next` of a result. Calls that the caller may not make are dropped. */
export const NEXT_CALLS = z.lazy(() =>
  z.array(z.object({ tool: z.string(), arguments: z.record(z.string(), z.unknown()), why: z.string() })),
);

/** The JSON Schema of a tool's result as a client receives it: with the envelope, and after masking. */
export const getOutputSchema = memoize(
  ({ output }: Pick<ToolSpec, 'output'>): JsonSchema & { type: 'object' } => {
    const { properties, required = [] } = toJsonSchema(ENVELOPE);
    const addEnvelope = (branch: JsonSchema): JsonSchema => {
      const variants = branch.anyOf ?? branch.oneOf;
      if (variants) return { anyOf: variants.map(addEnvelope) };
      return {
        ...branch,
        properties: { ...branch.properties, ...properties },
        required: [...(branch.required ?? []), ...required],
      };
    };
    return { ...addEnvelope(toJsonSchema(output)), type: 'object' };
  },
  // Many tools share one output schema.
  { getCacheKey: ({ output }) => output },
);

function toJsonSchema(schema: z.ZodType): JsonSchema {
  // Through text, so that no node is shared between two places.
  const { $schema: _dialect, ...jsonSchema } = JSON.parse(
    JSON.stringify(z.toJSONSchema(schema)),
    allowMarker,
  ) as JsonSchema;
  return jsonSchema;
}

/** Masking replaces a value of any type with a string marker. */
function allowMarker(this: object, key: string, node: JsonSchema): unknown {
  if (key === 'properties' && !('type' in node && typeof node.type === 'string')) {
    for (const [name, property] of Object.entries(node as Record<string, JsonSchema>))
      if (classifyField(name) !== 'plain' && !property['x-personal']) node[name] = addStringType(property);
  }
  return node?.['x-personal'] === true ? addStringType(node) : node;
}

function addStringType({ 'x-personal': isPersonal, description, ...schema }: JsonSchema): JsonSchema {
  const branches = schema.anyOf ?? [schema];
  const isUnaffected =
    branches.every(({ type }) => type === undefined || type === 'boolean' || type === 'null') ||
    branches.some((branch) => branch.type === 'string' && Object.keys(branch).length === 1);
  return {
    ...(isUnaffected ? schema : { anyOf: [...branches, { type: 'string' }] }),
    ...(description && { description }),
    ...(isPersonal === true && { 'x-personal': true }),
  };
}
