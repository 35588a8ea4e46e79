import { TARGETS } from '../../src/sql/domain/targets.js';
import { connectAdmin, describeWithVariable, createRole, type Target } from '../sql/databases.js';

const SECRETS = {
  mysql: [
    'users.password',
    'users.settings',
    'config.value',
    'storage.data',
    'promo_codes.id',
    'sessions.id',
  ],
  postgres: [
    'users.short_uuid',
    'users.vless_uuid',
    'nodes.proxy_url',
    'keygen.priv_key',
    'admin.password_hash',
  ],
};

const REPORTS = {
  mysql: `SELECT u.user_id, u.login, COUNT(p.id) AS payments FROM users u LEFT JOIN pays_history p ON p.user_id = u.user_id
    WHERE u.gid = 1 GROUP BY u.user_id ORDER BY u.user_id`,
  postgres: `SELECT p.name, count(*)::int AS inbounds FROM config_profiles p
    JOIN config_profile_inbounds i ON i.profile_uuid = p.uuid GROUP BY p.uuid ORDER BY p.created_at LIMIT 1`,
};

async function openInstallation(target: Target, adminUrl: string) {
  const runAsAdmin = await connectAdmin(target, adminUrl);
  const shm2 = target === 'mysql' && (await runAsAdmin(`SHOW TABLES LIKE 'accounts'`)).length === 0;
  const files = target === 'mysql' ? ['shm', shm2 ? 'shm-2' : 'shm-3'] : ['panel'];
  const absent = shm2 ? 'accounts' : 'login2';
  return { runAsAdmin, absent, ...(await (await createRole(target, adminUrl, files)).connectServer()) };
}

for (const target of ['mysql', 'postgres'] as const) {
  const variable = `HQ_LIVE_${target.toUpperCase()}_URL`;

  describeWithVariable(variable, `the shipped grants on ${TARGETS[target].title}`, () => {
    test('allow every safe column, none of them JSON, and return the same rows as for the admin', async () => {
      const { runAsAdmin, absent, query } = await openInstallation(target, process.env[variable]!);
      for (const [table, columns] of TARGETS[target].safeColumns) {
        if (table === absent) continue;
        const names = columns.filter((column) => column !== absent).map((column) => `${table}.${column}`);
        expect((await query(`SELECT ${names.join()} FROM ${table} LIMIT 2`)).columns).toHaveLength(
          names.length,
        );
      }
      const json = await query(`SELECT column_name FROM information_schema.columns
        WHERE table_schema NOT IN ('information_schema', 'pg_catalog') AND data_type LIKE 'json%'`);
      expect(json.rows).toEqual([]);

      const { rows } = await query(REPORTS[target]);
      expect(rows).not.toEqual([]);
      expect(rows).toEqual(JSON.parse(JSON.stringify(await runAsAdmin(REPORTS[target]))));
    });

    test('deny every secret column', async () => {
      const { expectQueryError } = await openInstallation(target, process.env[variable]!);
      for (const secret of SECRETS[target]) {
        expect(await expectQueryError(`SELECT ${secret} AS harmless FROM ${secret.split('.')[0]}`)).toContain(
          'denied',
        );
      }
    });
  });
}
