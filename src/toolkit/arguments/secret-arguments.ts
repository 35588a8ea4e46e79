import { mapValues } from 'es-toolkit';
import { computeHash } from '../../common/hash.js';
import type { ToolSpec } from '../tool-spec.js';

/** Replaces each secret argument with its hash, for plans and the journal. */
export function hashSecretArguments(
  { secretArguments = [] }: ToolSpec,
  args: object,
): Record<string, unknown> {
  return mapValues(args as Record<string, unknown>, (value, name) =>
    secretArguments.includes(name) && value !== undefined ? { sha256: computeHash(value) } : value,
  );
}
