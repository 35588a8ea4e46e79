import * as z from 'zod';
import { CLIENT_SUMMARY } from '../../../shm/domain/clients/client-summary.js';
import { markPersonal, NEXT_CALLS } from '../../../toolkit/index.js';
import { MATCH_TYPES } from '../../../shm/domain/identifiers/match-type.js';
import { PANEL_PATHS } from './panel-lookup.js';

export const IDENTITY_SCHEMA = z.lazy(() => z.enum(['accounts', 'legacy', 'unknown']));

export const CLIENT_RESOLUTION = z.lazy(() => {
  const count = z.number().nullable().describe('Null when a source failed');
  const matchType = z.enum(MATCH_TYPES);
  const path = z.enum(PANEL_PATHS);
  const panelMatch = z.object({
    id: z.number(),
    username: markPersonal(z.string()),
    telegramId: markPersonal(z.number()).nullable(),
    status: z.string(),
    via: path,
    user_service_id: z.number().nullable(),
    shm_user_id: z.number().nullable(),
  });
  return z.object({
    query: z.string().nullable().describe('Null when it may be a secret'),
    identity: z.object({
      schema: IDENTITY_SCHEMA,
      enriched: z.boolean(),
      exact_match_types: z.array(matchType),
    }),
    shm: z.object({
      count,
      matches: z.array(
        CLIENT_SUMMARY.unwrap().extend({ matchedBy: matchType.nullable(), exact: z.boolean() }),
      ),
    }),
    remna: z.object({
      count,
      ambiguous: z.boolean().nullable(),
      matches: z.array(panelMatch),
      paths: z.array(z.object({ path, tried: z.boolean(), found: count })).nullable(),
    }),
    next: NEXT_CALLS,
  });
});

export type ClientResolution = z.infer<typeof CLIENT_RESOLUTION>;
