import { isNull, omitBy } from 'es-toolkit';
import * as z from 'zod';
import { ToolError } from '../../../toolkit/index.js';
import type { ServerColumns, ServerResource } from '../../api/server.repository.js';
import { parseFields } from '../parse-fields.js';

// The limits are the column lengths. SHM does not validate the enumerations.
const name = z.string().trim().min(1).max(255);
const transport = z.enum(['ssh', 'http', 'telegram', 'mail', 'local']);

const SERVER = z.object({
  name,
  transport,
  server_gid: z.int().positive(),
  host: z.string().trim().min(1).max(255).optional(),
  ip: z.string().trim().max(15).nullable().optional(),
  weight: z.int32().min(0).optional(),
  enabled: z.literal([0, 1]).optional(),
});
const GROUP = z.object({
  name,
  transport: transport.optional(),
  type: z.enum(['random', 'by-one', 'evenly']).optional(),
});

export function parseNewColumns(noun: ServerResource, fields: object): ServerColumns {
  return parseFields(noun === 'server' ? SERVER : GROUP, fields);
}

export function parseEditedColumns(noun: ServerResource, fields: object): ServerColumns {
  return parseFields(noun === 'server' ? SERVER.partial() : GROUP.partial(), fields);
}

/** SHM replaces the entire `settings` object, so unedited keys are resent. A null in `edits` deletes its key. */
export function mergeSettings(
  old: ServerColumns['settings'],
  edits: Record<string, unknown>,
): Record<string, unknown> {
  const names = Object.keys(edits);
  const invalidName = names.find((each) => !/^[A-Za-z_][\w.-]*$/.test(each));
  if (invalidName !== undefined)
    throw new ToolError(
      'invalid_input',
      `Key ${names.indexOf(invalidName) + 1} of settings may have only letters, digits, _, . and -`,
    );
  if (names.includes('key_id'))
    throw new ToolError(
      'invalid_input',
      'settings.key_id selects a private SSH key, and is set only in SHM itself',
    );
  return omitBy({ ...old, ...edits }, (value, each) => isNull(value) && names.includes(each)) as Record<
    string,
    unknown
  >;
}
