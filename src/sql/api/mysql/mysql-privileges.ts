import * as z from 'zod';
import { READABLE_COLUMNS, type RolePrivileges } from '../role-privileges.js';

const NAME = '`(?:[^`]|``)*`';
const ACCOUNT = `${NAME}@${NAME}`;
const COLUMN_SELECT = `SELECT \\(${NAME}(?:, ${NAME})*\\)`;
const TABLE_SELECT = `(?:SELECT|${COLUMN_SELECT}|SELECT, ${COLUMN_SELECT}) ON ${NAME}\\.${NAME}`;
const ROLES = `${ACCOUNT}(?:,${ACCOUNT})*`;

/** An allow list of SHOW GRANTS lines, so that an unknown privilege fails the check. */
const ALLOWED_GRANT = new RegExp(`^GRANT (?:USAGE ON \\*\\.\\*|${TABLE_SELECT}|${ROLES}) TO ${ACCOUNT}$`);
const MAX_GRANT_LENGTH = 120;

/** Every account may read these; they show the server's settings and the account's own sessions. */
const IS_PUBLIC_TABLE = `(c.table_schema = 'information_schema' OR c.table_schema = 'performance_schema'
  AND c.table_name IN ('global_status', 'global_variables', 'global_variable_attributes', 'persisted_variables',
    'processlist', 'session_account_connect_attrs', 'session_status', 'session_variables', 'variables_info',
    'variables_metadata'))`;

/** A histogram holds a column's values, and any grant on its table shows it. */
const COLUMNS_QUERY = `
  SELECT c.table_schema AS \`schema\`, c.table_name AS \`table\`, c.column_name AS \`column\`,
    c.table_schema = DATABASE() AND t.table_type = 'BASE TABLE' AND c.generation_expression = '' AS plain
  FROM information_schema.columns c
  LEFT JOIN information_schema.tables t ON t.table_schema = c.table_schema AND t.table_name = c.table_name
  WHERE NOT ${IS_PUBLIC_TABLE}
  UNION ALL
  SELECT schema_name, table_name, column_name, schema_name = DATABASE() FROM information_schema.column_statistics`;

/** SHOW GRANTS omits privileges that this login gets from the same name at another host, or the anonymous account. */
const PRIVILEGES_QUERY = `
  SELECT CONCAT('run ', routine_schema, '.', routine_name) AS power FROM information_schema.routines
  WHERE security_type = 'DEFINER'
  UNION
  SELECT CONCAT('change ', c.table_schema, '.', c.table_name) FROM information_schema.columns c
  WHERE c.privileges <> 'select' AND NOT ${IS_PUBLIC_TABLE}`;

const TEXT_ROWS = z
  .array(z.record(z.string(), z.string()))
  .transform((rows) => rows.flatMap(Object.values<string>));

export async function readMysqlPrivileges(
  runQuery: (sql: string) => Promise<unknown>,
): Promise<RolePrivileges> {
  // Activates nested and mandatory roles too, so that the queries below see every reachable privilege.
  await runQuery('SET ROLE ALL');
  const grants = TEXT_ROWS.parse(await runQuery('SHOW GRANTS'));
  const excessGrants = grants.filter((grant) => !ALLOWED_GRANT.test(grant)).map(truncateGrant);
  if (excessGrants.length > 0) return { columns: [], otherPrivileges: excessGrants };
  return {
    columns: READABLE_COLUMNS.parse(await runQuery(COLUMNS_QUERY)),
    otherPrivileges: TEXT_ROWS.parse(await runQuery(PRIVILEGES_QUERY)),
  };
}

function truncateGrant(grant: string): string {
  const text = grant.replace(new RegExp(` TO ${ACCOUNT}`), '').replaceAll('`', '');
  return text.length > MAX_GRANT_LENGTH
    ? `${text.slice(0, MAX_GRANT_LENGTH / 2)}…${text.slice(-MAX_GRANT_LENGTH / 2)}`
    : text;
}
