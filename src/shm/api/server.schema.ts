import * as z from 'zod';
import { ShmResource } from './shm-resource.js';
import { defineTable } from './shm-table.js';
import { bit, jsonObject, numeric, text, withJsonParsing } from './shm-values.js';

const SERVER = new ShmResource('GET /admin/server', 'server_id', () => ({
  server_id: numeric,
  server_gid: numeric.nullable(),
  name: text.nullable(),
  transport: text,
  /** Can contain a bot token or a password. */
  host: text.nullable(),
  ip: text.nullable(),
  weight: numeric.nullable(),
  services_count: numeric,
  enabled: bit,
  /** Contains credentials. */
  settings: withJsonParsing(
    z
      .looseObject({
        max_services: numeric.optional().catch(undefined),
        template_id: text.optional().catch(undefined),
      })
      .nullable(),
  ),
}));

const EDITABLE_COLUMNS = [
  'name',
  'transport',
  'server_gid',
  'host',
  'ip',
  'weight',
  'enabled',
  'settings',
] as const;

export const SERVERS = SERVER.selectColumns([...EDITABLE_COLUMNS, 'services_count']);

/** `enabled` and `settings` exactly as stored, because an edit writes them back. */
export const EDITABLE_SERVERS = SERVER.selectColumns(EDITABLE_COLUMNS, (row) =>
  row.extend({ enabled: numeric, settings: withJsonParsing(jsonObject.nullable()) }),
);

export const SERVER_GROUPS = defineTable(
  'GET /admin/server/group',
  () => z.object({ group_id: numeric, name: text.nullable(), transport: text, type: text.nullable() }),
  (group) => group.group_id,
);
