import * as z from 'zod';
import { integer, oneOf } from '../settings/value-types.js';
import type { ItemQuery } from './job-queries.js';
import { ITEM_STATUSES } from './job.js';

/** The filters of a job's items as text: REST query parameters and command-line options. */
export const memberQuery = z.strictObject({
  search: z.string().max(200).optional().describe('a client, service or account id, or part of a name'),
  status: oneOf(...ITEM_STATUSES)
    .optional()
    .describe('pending for the included members of a plan, or left_out'),
  limit: integer(1, 500).default(50).describe('at most 500 members; 50 by default'),
  offset: integer(0, 10_000_000).default(0).describe('members to skip'),
});

export type MemberQuery = z.output<typeof memberQuery>;

export function toItemQuery({ search, status }: MemberQuery): ItemQuery {
  return { search, statuses: status && [status] };
}
