import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { createTemporaryDirectory } from '../support/hq.js';
import { waitUntil } from '../support/wait-until.js';

const BIN = process.env.HQ_TEST_POSTGRES_BIN ?? '';
const NOBODY = 65_534;
/** PostgreSQL refuses to run as root. */
export const OWNER = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;

export const PASSWORD = 'p@ss/of-the-example-role';
export const STORE_KEY = 'example-store-key-0123456789abcdef0123';

export function describeWithCluster(title: string, tests: (cluster: Cluster) => void) {
  if (!BIN)
    process.stderr.write(
      `Skipped "${title}": set HQ_TEST_POSTGRES_BIN to the directory of initdb and postgres.\n`,
    );
  (BIN ? describe : describe.skip)(title, () => {
    const cluster = new Cluster();
    beforeAll(() => cluster.create());
    beforeEach(() => cluster.start());
    afterAll(() => cluster.destroy());
    tests(cluster);
  });
}

export async function findFreePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export async function runQuery(url: string, sql: string): Promise<any[]> {
  const client = new pg.Client(url).on('error', () => undefined);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

/** A PostgreSQL server that belongs to one test file, which may stop it. */
export class Cluster {
  private directory = '';
  private port = 0;
  private server: ChildProcess | undefined;

  async create() {
    [this.directory, this.port] = [createTemporaryDirectory(), await findFreePort()];
    if (OWNER) chownSync(this.directory, OWNER.uid, OWNER.gid);
    writeFileSync(join(this.directory, 'password'), PASSWORD, { mode: 0o644 });
    await promisify(execFile)(
      join(BIN, 'initdb'),
      '-D data -U postgres -E UTF8 --no-sync --no-locale --auth=scram-sha-256 --pwfile=password'.split(' '),
      { cwd: this.directory, ...OWNER },
    );
    await this.start();
    await this.runAdminQuery(`CREATE ROLE hq LOGIN PASSWORD '${PASSWORD}'`);
  }

  async start(parameters: Record<string, string> = {}) {
    const args = ['-D', 'data', '-h', '127.0.0.1', '-p', String(this.port), '-k', '', '-F'];
    args.push(...Object.entries(parameters).map(([name, value]) => `--${name}=${value}`));
    this.server ??= spawn(join(BIN, 'postgres'), args, { cwd: this.directory, stdio: 'ignore', ...OWNER });
    await waitUntil(() => this.runAdminQuery('SELECT 1').catch(() => undefined));
  }

  /** As in a crash: it closes no connection, and recovers at the next start. */
  async stop() {
    if (this.server?.kill('SIGQUIT')) await once(this.server, 'exit');
    this.server = undefined;
  }

  async restart(parameters?: Record<string, string>) {
    await this.stop();
    await this.start(parameters);
  }

  async destroy() {
    await this.stop();
    rmSync(this.directory, { recursive: true, force: true });
  }

  /** The settings for an empty database, whose role owns it and has no other privilege. */
  async createDatabase() {
    const name = `hq_${randomBytes(5).toString('hex')}`;
    await this.runAdminQuery(`CREATE DATABASE ${name} OWNER hq`);
    return { HQ_MCP_DATABASE_URL: this.getUrl('hq', name), HQ_MCP_STORE_KEY: STORE_KEY };
  }

  private runAdminQuery(sql: string) {
    return runQuery(this.getUrl('postgres', 'postgres'), sql);
  }

  private getUrl(role: string, database: string) {
    return `postgres://${role}:${encodeURIComponent(PASSWORD)}@127.0.0.1:${this.port}/${database}`;
  }
}
