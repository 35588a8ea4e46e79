import { readLiveEnvironment } from '../../../scripts/lib/live-environment.mjs';
import { startSandbox } from '../../../src/sandbox/sandbox.js';
import { registerCleanup } from '../hq.js';
import { isLive } from '../systems.js';
import { openMysqlTables, openSimulatorTables } from './billing-tables.js';

const { HQ_LIVE_MYSQL_URL } = process.env;

export const testWithTables = isLive && !HQ_LIVE_MYSQL_URL ? test.skip : test;

/** SHM with direct access to its tables. The panel is always the simulator, since billing does not depend on it. */
export async function openBillingSystems() {
  const { env, shm } = registerCleanup(await startSandbox({ clients: 0 }));
  if (!isLive) return { env, tables: openSimulatorTables(shm) };
  const { SHM_BASE_URL, SHM_ADMIN_AUTH } = readLiveEnvironment();
  return {
    env: { ...env, SHM_BASE_URL, SHM_ADMIN_AUTH },
    tables: registerCleanup(await openMysqlTables(HQ_LIVE_MYSQL_URL!)),
  };
}
