import * as z from 'zod';
import type { ReadContext } from '../../../toolkit/index.js';
import { UpstreamError } from '../../../upstream/upstream-error.js';

export const CHECK_SKIPPED = 'check_skipped';

export const UNCHECKED = z.lazy(() =>
  z
    .array(z.enum(['host_addresses', 'panel_worker', 'device_limit', 'node_firewalls']))
    .optional()
    .describe('Possible causes that were not checked'),
);

export type Unchecked = z.infer<typeof UNCHECKED>;

/** Takes whether each check was omitted. Undefined when none was. */
export function listUnchecked(checks: Partial<Record<NonNullable<Unchecked>[number], boolean>>): Unchecked {
  const names = UNCHECKED.unwrap()
    .unwrap()
    .element.options.filter((name) => checks[name]);
  return names.length > 0 ? names : undefined;
}

/** Null, with a warning, if the token lacks `scope`: a token that predates the check keeps working. */
export async function skipIfScopeDenied<T>(
  context: ReadContext,
  { subject, scope }: { subject: string; scope: string },
  source: Promise<T>,
): Promise<T | null> {
  try {
    return await source;
  } catch (error) {
    if (!(error instanceof UpstreamError) || error.reason !== 'scope_denied') throw error;
    context.addWarning(CHECK_SKIPPED, `Not checked: ${subject}.`, `Give the panel token ${scope}.`);
    return null;
  }
}
