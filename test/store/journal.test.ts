import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { range } from 'es-toolkit';
import { sql } from 'kysely';
import type { JournalQuery } from '../../src/store/journal-records.js';
import { runCli, CliProcess } from '../support/cli.js';
import type { Env } from '../support/hq.js';
import {
  createRecord,
  createStateDirectory,
  describeEachDatabase,
  openStorage,
  UNUSED_BACKEND,
} from './storage.js';

const SPECIAL_VALUES = {
  z: 'NUL \0, half a pair \ud83d, "quotes"\n, кириллица',
  a: [1.5, null, { b: false }],
};
const formatJsonLines = (records: object[]) =>
  records.map((record) => `${JSON.stringify(record)}\n`).join('');
const exportJournal = (env: Env) => runCli(['journal', 'export'], { ...UNUSED_BACKEND, ...env });

describeEachDatabase('the journal and the vault', (createStore) => {
  async function openTwoStores() {
    const env = await createStore();
    return { env, one: await openStorage(env), other: await openStorage(env) };
  }

  test('a record is found by its target or by one subject, with the system, type and id of that subject', async () => {
    const { one } = await openTwoStores();
    const subjects = [
      { system: 'remna', type: 'account', id: 7 },
      { system: 'shm', type: 'client', id: 42 },
      { system: 'shm', type: 'template', id: SPECIAL_VALUES.z },
    ];
    const bulk = createRecord(1, { target: { system: 'remna' }, subjects });
    const released = createRecord(0, { target: { system: 'shm', id: 42 } });
    for (const record of [released, bulk]) await one.journal.appendRecord(record);
    const search = async (filter: object) =>
      (await one.journal.searchRecords({ ...filter, limit: 10 })).records;

    expect(await search({ target_system: 'shm', target_id: '42' })).toEqual([bulk, released]);
    expect(await search({ target_type: 'client', target_id: '42' })).toEqual([bulk]);
    expect(await search({ target_id: SPECIAL_VALUES.z })).toEqual([bulk]);
    expect(await search({ target_type: 'account', target_id: '42' })).toEqual([]);
    expect(await search({ target_system: 'remna', target_id: '42' })).toEqual([]);
  });

  test('the journal is searched newest first, by each key and by page', async () => {
    const { one, other } = await openTwoStores();
    const unindexableId = `\0${range(2000).join()}`;
    const records = [
      createRecord(0, { plan_id: 'p', target: { system: 'shm', id: 7 }, input: SPECIAL_VALUES }),
      createRecord(1, { plan_id: 'p', target: { system: 'remna', id: '7' }, tool: 'user_edit' }),
      createRecord(1, {
        target: { system: 'shm', id: 77 },
        subjects: [
          { system: 'shm', type: 'client', id: 77 },
          { system: 'remna', type: 'account', id: 5 },
        ],
      }),
      createRecord(2, { target: { system: 'hetzner', id: unindexableId } }),
    ];
    for (const record of records) await one.journal.appendRecord(record);
    const cases: [Partial<JournalQuery>, number[], boolean?][] = [
      [{}, [3, 2, 1, 0]],
      [{ plan_id: 'p' }, [1, 0]],
      [{ tool: 'user_edit' }, [1]],
      [{ target_id: '7' }, [1, 0]],
      [{ target_system: 'shm', target_id: '7' }, [0]],
      [{ target_id: unindexableId }, [3]],
      [{ since: records[1].at, until: records[1].at }, [2, 1]],
      [{ offset: 1, limit: 2 }, [2, 1], true],
      [{ offset: 2, limit: 2 }, [1, 0]],
      [{ tool: 'none' }, []],
      [{ target_id: '77' }, [2]],
      [{ target_system: 'remna' }, [2, 1]],
      [{ target_type: 'account' }, [2]],
      [{ target_type: 'client', target_id: '5' }, []],
      [{ target_id: '7', tool: 'user_edit' }, [1]],
      [{ target_system: 'remna', tool: 'billing_adjust' }, [2]],
      [{ target_system: 'shm', plan_id: 'p' }, [0]],
      [{ since: '0000-01-01T00:00:00.000Z', until: '+010000-01-01T00:00:00.000Z' }, [3, 2, 1, 0]],
    ];
    for (const [filter, expected, hasMore = false] of cases) {
      const page = await other.journal.searchRecords({ limit: 10, ...filter });
      expect(page).toMatchObject({ records: expected.map((n) => records[n]), hasMore, unreadable: 0 });
    }
  });

  test('a record that is appended again is stored once', async () => {
    const { journal } = await openStorage(await createStore());
    const record = createRecord(0);
    await Promise.all([journal.appendRecord(record), journal.appendRecord(record)]);
    await journal.appendRecord(record);
    expect((await journal.searchRecords({ limit: 10 })).records).toEqual([record]);
  });

  test('`journal export` prints every record, oldest first, and stops for a reader that leaves', async () => {
    const { env, one } = await openTwoStores();
    expect(await exportJournal(env)).toEqual({ code: 0, stdout: '', stderr: '' });
    // More than two batches.
    const records = range(1100).map((n) =>
      createRecord(Math.floor(n / 7), { input: SPECIAL_VALUES, padding: 'x'.repeat(500) }),
    );
    for (const record of records) await one.journal.appendRecord(record);
    const { code, stdout } = await exportJournal(env);
    expect([code, stdout === formatJsonLines(records)]).toEqual([0, true]);

    const interrupted = new CliProcess(['journal', 'export'], { ...UNUSED_BACKEND, ...env });
    interrupted.child.stdout.once('data', () => interrupted.child.stdout.destroy());
    expect([await interrupted.exited, interrupted.stderr]).toEqual([0, '']);
  });

  test('the vault returns an entry only under its own name, kind and target', async () => {
    const { one, other } = await openTwoStores();
    await one.vault.assertWritable();
    const name = await one.vault.saveItem({ kind: 'template', target: 'a/b', payload: SPECIAL_VALUES });
    expect(await other.vault.findItem(name, 'template', 'a/b')).toMatchObject({ payload: SPECIAL_VALUES });
    const wrongReferences = [
      [name, 'storage'],
      [name, 'template', 'c'],
      [`x${name}`, 'template'],
      ['\0', 'template'],
    ];
    for (const [reference, kind, target] of wrongReferences)
      expect(await other.vault.findItem(reference, kind, target)).toBeUndefined();
  });

  test('the journal refuses changes', async () => {
    const { store, journal } = await openStorage(await createStore());
    await journal.appendRecord(createRecord(0, { target: { system: 'shm', id: 7 } }));
    for (const statement of [
      "UPDATE hq_journal SET tool = 'x'",
      'DELETE FROM hq_journal',
      'DELETE FROM hq_journal_subjects',
    ])
      await expect(sql.raw(statement).execute(await store.getDatabase())).rejects.toHaveProperty(
        'cause.message',
        expect.stringContaining('append-only'),
      );
  });

  test('HQ_MCP_AUDIT_PATH receives each record once, in a private file', async () => {
    const path = join(createStateDirectory().HQ_MCP_STATE_DIR, 'log', 'journal.jsonl');
    const { journal } = await openStorage({ ...(await createStore()), HQ_MCP_AUDIT_PATH: path });
    const records = [createRecord(0, { input: SPECIAL_VALUES }), createRecord(1)];
    for (const record of [...records, ...records]) await journal.appendRecord(record);
    expect([readFileSync(path, 'utf8'), statSync(path).mode & 0o777]).toEqual([
      formatJsonLines(records),
      0o600,
    ]);
  });
});
