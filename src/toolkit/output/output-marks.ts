import * as z from 'zod';

/** The keys of `x-` marks in a published schema. */
export type OutputMark = 'x-personal' | 'x-pageable';

export type MarkVisitor = (holder: Record<string, unknown>, key: string) => void;

/** Marks data about a person. It is masked for bots and over REST, whatever its key. */
export function markPersonal<Schema extends z.ZodType>(schema: Schema): Schema {
  return schema.meta({ 'x-personal': true });
}

/** Marks the list that the paging fields beside it describe, so that truncating it corrects them. */
export function markPageable<Schema extends z.ZodArray>(schema: Schema): Schema {
  return schema.meta({ 'x-pageable': true });
}

/** Calls `visitor` for each value within `result` whose schema has `mark`. Every branch of a union applies. */
export function visitMarkedValues(
  schema: z.ZodType,
  result: object,
  mark: OutputMark,
  visitor: MarkVisitor,
): void {
  const visitValue = (current: z.core.$ZodType, holder: Record<string, unknown>, key: string): void => {
    const value = holder[key];
    if (value === undefined || value === null) return;
    if (z.globalRegistry.get(current)?.[mark]) visitor(holder, key);
    for (const inner of listWrappedSchemas(current)) visitValue(inner, holder, key);
    if (typeof value !== 'object') return;
    for (const childKey of Object.keys(value)) {
      const childSchema = findChildSchema(current, childKey);
      if (childSchema) visitValue(childSchema, value as Record<string, unknown>, childKey);
    }
  };
  visitValue(schema, { result }, 'result');
}

function listWrappedSchemas(schema: z.core.$ZodType): readonly z.core.$ZodType[] {
  if (schema instanceof z.ZodLazy) return [schema._zod.innerType];
  if (schema instanceof z.ZodUnion) return schema.options;
  if (schema instanceof z.ZodIntersection) return [schema.def.left, schema.def.right];
  const { def } = schema._zod;
  return 'innerType' in def ? [def.innerType as z.core.$ZodType] : [];
}

function findChildSchema(schema: z.core.$ZodType, key: string): z.core.$ZodType | undefined {
  if (schema instanceof z.ZodObject)
    return Object.hasOwn(schema.shape, key) ? schema.shape[key] : schema.def.catchall;
  if (schema instanceof z.ZodArray) return schema.element;
  return schema instanceof z.ZodRecord ? schema.valueType : undefined;
}
