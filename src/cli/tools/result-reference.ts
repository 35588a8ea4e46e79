import { difference, omit, once } from 'es-toolkit';
import * as z from 'zod';
import { CONFIRMATION_OUTPUT, PLAN_OUTPUT } from '../../plan/write-output.js';
import { NEXT_CALLS, PAGING } from '../../toolkit/index.js';
import { getOutputSchema } from '../../toolkit/output/output-schema.js';
import type { ToolSpec } from '../../toolkit/tool-spec.js';
import { formatType, type NamedShape, type ResultSchema } from './type-notation.js';

const getEnvelopeSchema = once(() => getOutputSchema({ output: z.object({}) }));

/** A shape may use only those that follow it. */
const listSharedShapes = once((): NamedShape[] =>
  Object.entries<z.ZodType<object>>({
    Plan: PLAN_OUTPUT,
    Confirmation: CONFIRMATION_OUTPUT,
    Paging: PAGING,
    NextCall: NEXT_CALLS.unwrap().element,
  }).map(([name, output]) => ({ name, schema: omitEnvelope(getOutputSchema({ output })) })),
);

/** Formats the result of `tool` without the envelope, and with shared shapes by name. */
export function formatResultType(tool: ToolSpec): string {
  return formatType(omitEnvelope(getOutputSchema(tool)), listSharedShapes());
}

/** Formats the fields that every result has. */
export function formatEnvelopeType(): string {
  return formatType(getEnvelopeSchema(), []);
}

/** Returns `Name = type` for each shared shape that `resultTypes` refers to, directly or through another shape. */
export function formatSharedShapes(resultTypes: string[]): string[] {
  const shapes = listSharedShapes();
  const definitions: string[] = [];
  for (const [index, { name, schema }] of shapes.entries()) {
    const reference = new RegExp(`^(?:(?!//).)*\\b${name}\\b`, 'm');
    if ([...resultTypes, ...definitions].some((text) => reference.test(text)))
      definitions.push(`${name} = ${formatType(schema, shapes.slice(index + 1))}`);
  }
  return definitions;
}

function omitEnvelope(schema: ResultSchema): ResultSchema {
  if (schema.anyOf) return { anyOf: schema.anyOf.map(omitEnvelope) };
  const envelopeKeys = Object.keys(getEnvelopeSchema().properties ?? {});
  return {
    ...schema,
    properties: omit(schema.properties ?? {}, envelopeKeys),
    required: difference(schema.required ?? [], envelopeKeys),
  };
}
