import type * as z from 'zod';
import { ToolError } from '../../toolkit/index.js';

/** SHM writes any column that it is sent, so a key outside `schema` is rejected. */
export function parseFields<Schema extends z.ZodObject>(schema: Schema, fields: object): z.output<Schema> {
  const { data, error } = schema.strict().safeParse(fields);
  if (!error) return data as z.output<Schema>;
  const messages = error.issues.map((issue) =>
    issue.code === 'unrecognized_keys'
      ? `fields may hold only ${Object.keys(schema.shape).join(', ')}`
      : `fields.${issue.path.join('.')}: ${issue.message}`,
  );
  throw new ToolError('invalid_input', messages.join('; '));
}
