import * as z from 'zod';
import { integer } from '../settings/value-types.js';

const dateTime = z.iso
  .datetime({ offset: true, error: 'expected a time such as 2026-01-31T09:00:00Z' })
  .transform((text) => new Date(text).toISOString());

/** The journal's filters as text: REST query parameters and command-line options. */
export const journalQuery = z.strictObject({
  tool: z.string().optional().describe('a tool name'),
  plan_id: z.guid().toLowerCase().optional().describe('a plan id'),
  target_system: z.string().optional().describe('shm, remna or hetzner'),
  target_type: z
    .string()
    .optional()
    .describe('the type of the id: client, service, account, host, node, ...'),
  target_id: z.string().optional().describe('the id of any subject of a write'),
  since: dateTime.optional().describe('ISO 8601, with an offset'),
  until: dateTime.optional().describe('ISO 8601, with an offset'),
  limit: integer(1, 500).default(50).describe('at most 500 records; 50 by default'),
  offset: integer(0, 100_000).default(0).describe('records to skip'),
});
