import * as z from 'zod';
import { commaList, decimal, integer, matching, oneOf, booleanText } from '../../settings/value-types.js';
import { GLOB, variables } from '../../settings/variables.js';

const PATTERN_DESCRIPTION = 'tool names or patterns, such as billing_*';
const toolPatterns = z.union(
  [z.array(matching(GLOB, PATTERN_DESCRIPTION)), commaList(GLOB, PATTERN_DESCRIPTION)],
  {
    error: `expected a list of ${PATTERN_DESCRIPTION}`,
  },
);
const cap = decimal(0, 100_000_000).optional();

/** The keys of a caller or an OIDC group in the callers file. Every scalar is parsed from a string. */
export const permissionsSchema = z.strictObject({
  profile: oneOf('human', 'bot'),
  mode: oneOf('ro', 'rw').default('ro'),
  allow_tools: toolPatterns.optional(),
  deny_tools: toolPatterns.default([]),
  bot_clients: oneOf('own', 'any').default('own'),
  caps: z
    .strictObject({ op_amount: cap, bulk_users: cap, daily_amount: cap, daily_users: cap, monthly_cost: cap })
    .default({}),
  rate_limit: z
    .strictObject({ calls: variables.shape.HQ_MCP_BUDGET_LIMIT.unwrap(), seconds: integer(1, 86_400) })
    .optional(),
  concurrency: variables.shape.HQ_MCP_CALLER_CONCURRENCY.unwrap().optional(),
  queue: variables.shape.HQ_MCP_CALLER_QUEUE.unwrap().optional(),
  max_body_bytes: integer(256, 4_194_304).optional(),
  may_approve: booleanText.default(false),
  rest_personal_data: booleanText.default(false),
});

export type Permissions = z.output<typeof permissionsSchema>;

/** Rejects a permission that `profile: bot` cannot use, since such an entry is a configuration mistake. */
export function checkProfile(permissions: Permissions, context: z.RefinementCtx): void {
  const humanOnly = {
    mode: permissions.mode === 'rw',
    may_approve: permissions.may_approve,
    rest_personal_data: permissions.rest_personal_data,
  };
  for (const [key, isGranted] of Object.entries(humanOnly)) {
    if (isGranted && permissions.profile === 'bot')
      context.addIssue({ code: 'custom', path: [key], message: 'expected only with profile: human' });
  }
}
