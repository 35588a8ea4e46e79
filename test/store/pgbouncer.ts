import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { registerCleanup } from '../support/hq.js';
import { waitUntil } from '../support/wait-until.js';
import { findFreePort, OWNER, PASSWORD, runQuery } from './cluster.js';
import { createStateDirectory } from './storage.js';

export const PGBOUNCER = process.env.HQ_TEST_PGBOUNCER;
if (!PGBOUNCER)
  process.stderr.write('Skipped the PgBouncer tests: set HQ_TEST_PGBOUNCER to its executable.\n');

export function createServerDirectory() {
  const directory = createStateDirectory().HQ_MCP_STATE_DIR;
  if (OWNER) chownSync(directory, OWNER.uid, OWNER.gid);
  return directory;
}

/** In transaction mode with two server connections, so that every client shares its sessions with the others. */
export async function startPgBouncer(databaseUrl: string) {
  const [directory, url] = [createServerDirectory(), new URL(databaseUrl)];
  const serverPort = url.port;
  url.port = String(await findFreePort());
  writeFileSync(join(directory, 'users.txt'), `"hq" "${PASSWORD}"\n`, { mode: 0o644 });
  const configuration = [
    '[databases]',
    `* = host=127.0.0.1 port=${serverPort}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${url.port}`,
    'unix_socket_dir =',
    'auth_type = scram-sha-256',
    'auth_file = users.txt',
    'pool_mode = transaction',
    'default_pool_size = 2',
  ];
  writeFileSync(join(directory, 'pgbouncer.ini'), configuration.join('\n'), { mode: 0o644 });
  const child = spawn(PGBOUNCER!, ['pgbouncer.ini'], { cwd: directory, stdio: 'ignore', ...OWNER });
  registerCleanup({ close: () => child.kill('SIGKILL') && once(child, 'exit') });
  await waitUntil(() => runQuery(url.href, 'SELECT 1').catch(() => undefined));
  return url.href;
}
