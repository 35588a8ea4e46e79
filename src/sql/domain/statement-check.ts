import { ToolError } from '../../toolkit/index.js';
import type { TargetName } from './targets.js';

const READ_STATEMENT = /^[\s(]*(select|with|show|explain|describe|desc)\b/i;

/** Constructs that a read-only role may use, but that can block or overload the application. */
const FORBIDDEN_CONSTRUCTS: [RegExp, string][] = [
  [/\/\*[!+]/, 'optimizer hints or executable comments'],
  [/(?<![a-z_])(for|in)\s*(share\b|\/\*|--|#)/i, 'locking reads, or a comment after FOR or IN'],
  [/get_lock|pg_(try_)?advisory|pg_logical_emit/i, 'named locks or log messages'],
];

/**
 * MySQL checks no column grant on the columns that these joins compare, so they could confirm a guess at a secret.
 * Matched in literals too, since a custom lexer could be misled. CONVERT(… USING charset) passes.
 */
const JOIN_BY_NAME = /natural|using(?! +[a-z])/i;

/** Rejects only what the role, the read-only transaction and the protocol would allow. */
export function checkStatement(target: TargetName, sql: string): void {
  if (!READ_STATEMENT.test(sql)) {
    throw new ToolError('invalid_input', 'sql must begin with SELECT, WITH, SHOW, EXPLAIN or DESCRIBE');
  }
  if (target === 'mysql' && JOIN_BY_NAME.test(sql)) {
    throw new ToolError(
      'invalid_input',
      'NATURAL and USING are denied in sql when target=mysql; join with ON',
    );
  }
  const [, construct] = FORBIDDEN_CONSTRUCTS.find(([pattern]) => pattern.test(sql)) ?? [];
  if (construct) throw new ToolError('invalid_input', `sql must not use ${construct}`);
}
