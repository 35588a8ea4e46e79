import { range } from 'es-toolkit';
import { Settings } from '../../src/settings/settings.js';
import { runCli } from '../support/cli.js';
import { getWarningCodes, connectHq } from '../support/hq.js';
import { Scenario } from '../support/scenario/scenario.js';
import { useSandbox } from '../support/systems.js';
import { applyWrite, createPlan, UNATTENDED, undoWrite } from '../support/writes.js';
import { describeWithCluster, runQuery, STORE_KEY } from './cluster.js';
import { createRecord, openStorage, UNUSED_BACKEND } from './storage.js';

describe('HQ_MCP_DATABASE_URL', () => {
  const parseDatabaseUrl = (url: string) =>
    Settings.parseEnvironment({ ...UNUSED_BACKEND, HQ_MCP_DATABASE_URL: url });

  test('its password is a known secret', () => {
    expect(parseDatabaseUrl('postgresql://hq:EXAMPLE%40word@db.internal/hq').secrets).toContain(
      'EXAMPLE@word',
    );
  });

  test.each([
    'mysql://hq:example@db/hq',
    'postgres://db/hq',
    'postgres://hq:example@db',
    'postgres://hq:example@db/hq?sslmode=sometimes',
    'postgres://hq:example@db/hq?sslmode=require&options=-c',
  ])('%s is refused', (url) => expect(() => parseDatabaseUrl(url)).toThrow('HQ_MCP_DATABASE_URL'));
});

describeWithCluster('state in PostgreSQL', (cluster) => {
  const sandbox = useSandbox();
  const createCredit = (user_id: number) => ({ user_id, kind: 'balance', amount: 70, comment: 'goodwill' });

  test('replicas that start together migrate once', async () => {
    const env = await cluster.createDatabase();
    const replicas = await Promise.all(range(8).map(() => openStorage(env)));
    await Promise.all(replicas.map(({ store }) => store.assertWritable()));
    expect(await runQuery(env.HQ_MCP_DATABASE_URL, 'SELECT name FROM hq_migrations')).toHaveLength(3);
  });

  test('a database that a later version has migrated is refused', async () => {
    const env = await cluster.createDatabase();
    await (await openStorage(env)).store.getDatabase();
    await runQuery(
      env.HQ_MCP_DATABASE_URL,
      "INSERT INTO hq_migrations VALUES ('9999-later', '2099-01-01T00:00:00Z')",
    );
    await expect((await openStorage(env)).store.getDatabase()).rejects.toMatchObject({
      remedy: expect.stringContaining('later version'),
    });
  });

  test('a search of a long journal reads few of its rows', async () => {
    const size = 50_000;
    const env = await cluster.createDatabase();
    const runSql = (text: string) => runQuery(env.HQ_MCP_DATABASE_URL, text);
    const { journal } = await openStorage(env);
    await journal.appendRecord(createRecord(0, { tool: 'rare', target: { system: 'hetzner' } }));
    await runSql(`INSERT INTO hq_journal (id, at, tool, plan_id, record)
      SELECT n, timestamptz '2026-01-01Z' + n * interval '1 second', 'tool_' || n % 20, 'plan_' || n / 3, '${JSON.stringify(createRecord(0))}'
      FROM generate_series(1, ${size}) n;
      INSERT INTO hq_journal_subjects SELECT position, at, 'shm', 'client', position % 5000 FROM hq_journal WHERE tool <> 'rare';
      ANALYZE`);
    const filters = [
      {},
      { tool: 'rare' },
      { tool: 'tool_1' },
      { plan_id: 'plan_9' },
      { target_system: 'hetzner' },
      { target_system: 'shm', target_id: '7' },
      { until: createRecord(90).at },
      { since: createRecord(0).at },
    ];
    for (const filter of filters)
      expect((await journal.searchRecords({ ...filter, limit: 50 })).records).not.toEqual([]);

    // A connection reports what it has read when it ends.
    const others =
      'FROM pg_stat_activity WHERE datname = current_database() AND usename = user AND pid <> pg_backend_pid()';
    await runSql(`SELECT pg_terminate_backend(pid, 10000) ${others}`);
    const [{ read }] = await runSql(
      "SELECT sum(seq_tup_read + idx_tup_fetch)::int AS read FROM pg_stat_user_tables WHERE relname LIKE 'hq_journal%'",
    );
    // The setup reads every record once.
    expect(read).toBeGreaterThan(size + 50);
    expect(read).toBeLessThan(size + 5000);
  }, 240_000);

  test('the vault is unreadable without its key, and notices a changed or renamed row', async () => {
    const env = await cluster.createDatabase();
    const runSql = (text: string) => runQuery(env.HQ_MCP_DATABASE_URL, text);
    const { vault } = await openStorage(env);
    const saveSecret = () => vault.saveItem({ kind: 'secret', target: 'server', payload: 'root-password' });
    const [name, renamed] = [await saveSecret(), await saveSecret()];
    const rows = await runSql('SELECT * FROM hq_vault');
    expect(rows.map(({ ciphertext }) => ciphertext.includes('root-password'))).toEqual([false, false]);
    expect(rows[0].nonce).not.toEqual(rows[1].nonce);
    for (const HQ_MCP_STORE_KEY of [undefined, `${STORE_KEY}-other`]) {
      const otherKeyStorage = await openStorage({ ...env, HQ_MCP_STORE_KEY });
      await expect(otherKeyStorage.vault.findItem(name, 'secret')).rejects.toMatchObject({
        remedy: expect.stringContaining('HQ_MCP_STORE_KEY'),
      });
    }
    await runSql(`UPDATE hq_vault SET name = 'moved' WHERE name = '${renamed}'`);
    await runSql(`UPDATE hq_vault SET tag = substr(tag, 1, 12) WHERE name = '${name}'`);
    expect([await vault.findItem('moved', 'secret'), await vault.findItem(name, 'secret')]).toEqual([
      undefined,
      undefined,
    ]);
  });

  test('without the key, only a write that needs a backup refuses, and when it is planned', async () => {
    const env = { ...sandbox.env, ...UNATTENDED, ...(await cluster.createDatabase()) };
    const [keyless, keyed] = [await connectHq({ ...env, HQ_MCP_STORE_KEY: undefined }), await connectHq(env)];
    const { client, service } = await new Scenario(sandbox.env).createHealthyCustomer();
    const edit = {
      user_id: client.userId,
      name: `vpn_mrzb_${service.userServiceId}`,
      value: { note: 'edited' },
    };
    await applyWrite(keyless, 'billing_adjust', createCredit(client.userId));
    expect(await keyless.expectToolError('storage_edit', edit)).toMatch(
      /\(store_unavailable\).*HQ_MCP_STORE_KEY/,
    );
    expect(await undoWrite(keyed, await applyWrite(keyed, 'storage_edit', edit))).toMatchObject({
      status: 'applied',
    });
  });

  test('a process starts and reads with the database down, refuses writes, and recovers by itself', async () => {
    const env = { ...sandbox.env, ...UNATTENDED, ...(await cluster.createDatabase()) };
    const { userId } = await new Scenario(sandbox.env).createClient();
    await cluster.stop();
    const hq = await connectHq(env);
    expect((await hq.callTool('client_overview', { shm_user_id: userId })).degraded).toEqual([]);
    const audit = await hq.callTool('sync_audit');
    expect(audit).toMatchObject({ scan_id: null, next: [], complete: { shm: true, panel: true } });
    expect(getWarningCodes(audit)).toContain('scan_not_saved');
    expect(await hq.expectToolError('billing_adjust', createCredit(userId))).toMatch(
      /\(store_unavailable\).*HQ_MCP_DATABASE_URL/,
    );
    expect(await runCli(['journal', 'export'], env)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^fatal: .*ECONNREFUSED/),
    });

    await cluster.start();
    const { plan_id } = await createPlan(hq, 'billing_adjust', createCredit(userId));
    const { scan_id } = await hq.callTool('sync_audit');
    expect(await hq.callTool('sync_audit', { scan_id })).toMatchObject({ scan_id });
    await cluster.stop();
    expect(await hq.expectToolError('ops_confirm', { plan_id })).toContain('(store_unavailable)');
    await cluster.start();
    expect(await hq.callTool('ops_confirm', { plan_id })).toMatchObject({ status: 'applied' });
  });
});
