import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { countBy, identity, range } from 'es-toolkit';
import { sql } from 'kysely';
import { runCli } from '../support/cli.js';
import { registerCleanup, startTaps } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { UNATTENDED } from '../support/writes.js';
import { describeWithCluster, OWNER } from './cluster.js';
import { startReplica } from './replica-set.js';
import { openStorage, UNUSED_BACKEND } from './storage.js';
import { createServerDirectory, PGBOUNCER, startPgBouncer } from './pgbouncer.js';

describeWithCluster('connections to PostgreSQL', (cluster) => {
  const sandbox = useSandbox({ clients: 0 });
  const testWithPgBouncer = PGBOUNCER ? test : test.skip;

  async function createPooledDatabase() {
    const env = await cluster.createDatabase();
    return { ...env, HQ_MCP_DATABASE_URL: await startPgBouncer(env.HQ_MCP_DATABASE_URL) };
  }

  testWithPgBouncer('behind PgBouncer, clients migrate together and locks exclude', async () => {
    const env = await createPooledDatabase();
    const storages = await Promise.all(range(4).map(() => openStorage(env)));
    let [holderCount, maxHolderCount] = [0, 0];
    await Promise.all(
      range(60).map((index) => {
        const { store } = storages[index % 4];
        return store.runWithLocks(['client'], async () => {
          maxHolderCount = Math.max(maxHolderCount, ++holderCount);
          await store.runFencedTransaction(() => setImmediate());
          holderCount--;
        });
      }),
    );
    expect(maxHolderCount).toBe(1);
  });

  testWithPgBouncer('behind PgBouncer, replicas apply each plan once and within the daily cap', async () => {
    const backends = await startTaps({
      ...sandbox.env,
      ...UNATTENDED,
      ...(await createPooledDatabase()),
      HQ_MCP_MAX_DAILY_AMOUNT: '55',
    });
    registerCleanup({ close: () => backends.closeTaps() });
    const replicas = await Promise.all(range(2).map(() => startReplica(backends.env)));
    const planIds = await Promise.all(
      range(8).map(async () => {
        const { userId } = await new Scenario(sandbox.env).createClient();
        const credit = { user_id: userId, kind: 'balance', amount: 10, comment: 'goodwill' };
        return (await replicas[0].callTool('billing_adjust', credit)).data.plan_id;
      }),
    );
    const outcomes = await Promise.all(
      planIds.flatMap((id) => replicas.map(({ confirmPlan }) => confirmPlan(id))),
    );
    expect([countBy(outcomes, identity), backends.listWrites().length]).toEqual([
      { applied: 5, plan_used: 5, cap_exceeded: 6 },
      5,
    ]);
  });

  test('each sslmode encrypts and verifies as documented', async () => {
    const { HQ_MCP_DATABASE_URL: url } = await cluster.createDatabase();
    async function listTransports() {
      const transports = {};
      for (const mode of ['disable', 'allow', 'prefer', 'require', 'verify-ca', 'verify-full']) {
        const { store } = await openStorage({ HQ_MCP_DATABASE_URL: `${url}?sslmode=${mode}` });
        transports[mode] = await store
          .getDatabase()
          .then((database) =>
            sql<any>`SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()`.execute(database),
          )
          .then(
            ({ rows }) => (rows[0].ssl ? 'tls' : 'plain'),
            () => 'refused',
          );
      }
      return Object.values(transports).join(' ');
    }
    expect(await listTransports()).toBe('plain plain plain refused refused refused');

    // Self-signed, and for a host name that is not the server's.
    const directory = createServerDirectory();
    const request =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=other.example -keyout key -out certificate';
    execFileSync('openssl', request.split(' '), { cwd: directory, stdio: 'ignore', ...OWNER });
    await cluster.restart({
      ssl: 'on',
      ssl_cert_file: join(directory, 'certificate'),
      ssl_key_file: join(directory, 'key'),
    });
    registerCleanup({ close: () => cluster.stop() });
    expect(await listTransports()).toBe('plain tls tls tls refused refused');

    const exportWithTrustedCa = (mode: string) =>
      runCli(['journal', 'export'], {
        ...UNUSED_BACKEND,
        HQ_MCP_DATABASE_URL: `${url}?sslmode=${mode}`,
        NODE_EXTRA_CA_CERTS: join(directory, 'certificate'),
      });
    expect(await Promise.all(['verify-ca', 'verify-full'].map(exportWithTrustedCa))).toMatchObject([
      { code: 0 },
      { code: 1, stderr: expect.stringContaining('ERR_TLS_CERT_ALTNAME_INVALID') },
    ]);
  });
});
