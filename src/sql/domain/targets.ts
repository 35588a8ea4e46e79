import type { VariableName } from '../../settings/variables.js';
import type { SqlDriver } from '../api/sql-session.js';
import { PANEL_COLUMNS, type SafeColumns, SHM_COLUMNS } from './safe-columns.js';

interface TargetDefinition {
  title: string;
  safeColumns: SafeColumns;
  grants: string;
  urlVariable: VariableName;
  portVariable: VariableName;
  /** The API that usually shares a host with the database. */
  apiVariable: VariableName;
  tunnel: { localPort: number; remotePort: number; scheme: string; database: string };
  storedZone: string;
  /** Loaded at the first query, to keep start-up fast. */
  loadDriver(): Promise<SqlDriver>;
}

export const TARGETS = {
  mysql: {
    title: "SHM's MySQL",
    safeColumns: SHM_COLUMNS,
    grants: 'config/sql/shm.sql',
    urlVariable: 'HQ_MCP_MYSQL_URL',
    portVariable: 'HQ_MCP_TUNNEL_MYSQL_PORT',
    apiVariable: 'SHM_BASE_URL',
    tunnel: { localPort: 13_306, remotePort: 3306, scheme: 'mysql', database: 'shm' },
    storedZone: "SHM stores its own local time, and NOW() is in the database's zone, which may differ",
    loadDriver: async () => (await import('../api/mysql/mysql.driver.js')).mysqlDriver,
  },
  postgres: {
    title: "The panel's PostgreSQL",
    safeColumns: PANEL_COLUMNS,
    grants: 'config/sql/panel.sql',
    urlVariable: 'HQ_MCP_POSTGRES_URL',
    portVariable: 'HQ_MCP_TUNNEL_PG_PORT',
    apiVariable: 'REMNA_BASE_URL',
    tunnel: { localPort: 16_767, remotePort: 6767, scheme: 'postgres', database: 'postgres' },
    storedZone: 'the panel stores UTC',
    loadDriver: async () => (await import('../api/postgres/postgres.driver.js')).postgresDriver,
  },
} as const satisfies Record<string, TargetDefinition>;

export type TargetName = keyof typeof TARGETS;
export type Target = (typeof TARGETS)[TargetName];
