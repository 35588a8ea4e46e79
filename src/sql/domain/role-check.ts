import { uniq } from 'es-toolkit';
import { ToolError } from '../../toolkit/index.js';
import type { RolePrivileges } from '../api/role-privileges.js';
import type { Target } from './targets.js';

const MAX_LISTED_PRIVILEGES = 8;

export function checkRole(
  { columns, otherPrivileges }: RolePrivileges,
  { title, safeColumns, grants }: Target,
): void {
  const unsafeColumns = columns.filter(
    ({ table, column, plain }) => !plain || !safeColumns.get(table)?.includes(column),
  );
  const excessPrivileges = uniq([
    ...otherPrivileges,
    ...unsafeColumns.map(({ schema, table, column }) => `read ${schema}.${table}.${column}`),
  ]);
  if (excessPrivileges.length === 0) return;

  const suffix =
    excessPrivileges.length > MAX_LISTED_PRIVILEGES
      ? `; and ${excessPrivileges.length - MAX_LISTED_PRIVILEGES} more`
      : '';
  throw new ToolError(
    'handler_failed',
    `${title} role can do more than read the safe columns, so nothing was run: ` +
      `${excessPrivileges.slice(0, MAX_LISTED_PRIVILEGES).join('; ')}${suffix}`,
    { remedy: `Revoke these, or use a role that has only the grants of ${grants}; see docs/sql.md.` },
  );
}
