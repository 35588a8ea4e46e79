import * as z from 'zod';
import { READABLE_COLUMNS, type RolePrivileges } from '../role-privileges.js';

/** Objects with this oid or higher were created after initdb, in any schema. */
const FIRST_USER_OID = 16_384;
const PUBLIC = 0;

/** Inherited or not, since a query can call set_config('role', …). The has_*_privilege functions include PUBLIC. */
const WITH_ROLES = `WITH roles AS MATERIALIZED (SELECT * FROM pg_roles WHERE pg_has_role(session_user, oid, 'MEMBER'))`;

function buildInitialPublicGrantTest(catalog: string, object: string, column = '0'): string {
  return `(${object} < ${FIRST_USER_OID} AND EXISTS (
    SELECT FROM pg_init_privs i, aclexplode(i.initprivs) acl
    WHERE i.classoid = '${catalog}'::regclass AND i.objoid = ${object} AND i.objsubid IN (0, ${column})
      AND acl.grantee = ${PUBLIC}))`;
}

const COLUMNS_QUERY = `${WITH_ROLES}
  SELECT n.nspname AS schema, c.relname AS table, a.attname AS column,
    n.nspname = 'public' AND a.attgenerated = '' AND (c.relkind = 'p' OR c.relkind = 'r' AND NOT c.relhassubclass) AS plain
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
  WHERE a.attnum > 0 AND NOT a.attisdropped AND c.relkind NOT IN ('i', 'I', 'c')
    AND NOT (c.oid < ${FIRST_USER_OID} AND n.nspname = 'information_schema')
    AND NOT ${buildInitialPublicGrantTest('pg_class', 'c.oid', 'a.attnum')}
    AND EXISTS (SELECT FROM roles r WHERE has_column_privilege(r.oid, c.oid, a.attnum, 'SELECT'))
  ORDER BY c.oid DESC, a.attnum`;

const ROLE_PRIVILEGES_QUERY = `${WITH_ROLES}
  SELECT format('%s has %s', rolname, attribute) AS power
  FROM roles, LATERAL (VALUES (rolsuper, 'SUPERUSER'), (rolcreaterole, 'CREATEROLE'), (rolcreatedb, 'CREATEDB'),
    (rolreplication, 'REPLICATION'), (rolbypassrls, 'BYPASSRLS')) AS attributes (held, attribute)
  WHERE held
  UNION ALL
  SELECT format('act as %s', rolname) FROM roles WHERE oid < ${FIRST_USER_OID}`;

/** A routine in C or in an untrusted language, such as dblink's, bypasses grants. */
const OBJECT_PRIVILEGES_QUERY = `${WITH_ROLES}
  SELECT format('%s %s', CASE d.deptype WHEN 'o' THEN 'own' ELSE 'use' END,
    pg_describe_object(d.classid, d.objid, 0)) AS power
  FROM pg_shdepend d JOIN roles r ON d.refclassid = 'pg_authid'::regclass AND d.refobjid = r.oid
  WHERE d.dbid IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
    AND (d.deptype = 'o' OR d.deptype = 'a' AND d.classid::regclass::text
      NOT IN ('pg_class', 'pg_namespace', 'pg_database', 'pg_proc', 'pg_type'))
  UNION
  SELECT format('change %s', c.oid::regclass) FROM pg_class c, roles r
  WHERE c.oid <> 'pg_settings'::regclass AND CASE c.relkind
    WHEN 'S' THEN has_sequence_privilege(r.oid, c.oid, 'USAGE, UPDATE')
    ELSE has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE, TRIGGER')
      OR has_any_column_privilege(r.oid, c.oid, 'INSERT, UPDATE, REFERENCES') END
  UNION
  SELECT format('run %s', p.oid::regprocedure) FROM pg_proc p JOIN pg_language l ON l.oid = p.prolang, roles r
  WHERE has_function_privilege(r.oid, p.oid, 'EXECUTE')
    AND p.prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
    AND (p.prosecdef OR CASE WHEN p.oid >= ${FIRST_USER_OID} THEN NOT l.lanpltrusted
      ELSE p.proacl IS NOT NULL AND NOT ${buildInitialPublicGrantTest('pg_proc', 'p.oid')} END)
  UNION
  SELECT format('use server %s', s.srvname) FROM pg_foreign_server s, roles r
  WHERE has_server_privilege(r.oid, s.oid, 'USAGE')
  UNION
  SELECT 'read large objects' WHERE current_setting('lo_compat_privileges')::boolean
    OR EXISTS (SELECT FROM pg_largeobject_metadata, aclexplode(lomacl) acl WHERE acl.grantee = ${PUBLIC})`;

const PRIVILEGE_ROWS = z.array(z.object({ power: z.string() }).transform(({ power }) => power));

export async function readPostgresPrivileges(
  runQuery: (sql: string) => Promise<unknown>,
): Promise<RolePrivileges> {
  const rolePrivileges = PRIVILEGE_ROWS.parse(await runQuery(ROLE_PRIVILEGES_QUERY));
  if (rolePrivileges.length > 0) return { columns: [], otherPrivileges: rolePrivileges };
  return {
    columns: READABLE_COLUMNS.parse(await runQuery(COLUMNS_QUERY)),
    otherPrivileges: PRIVILEGE_ROWS.parse(await runQuery(OBJECT_PRIVILEGES_QUERY)),
  };
}
