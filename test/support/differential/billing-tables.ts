import { mapValues } from 'es-toolkit';
import { createConnection } from 'mysql2/promise';
import type { ShmState } from '../../../src/sandbox/shm/shm-state.js';
import { parseShmTime, toShmTime } from '../../../src/sandbox/shm/time.js';

const TABLES = {
  clients: { name: 'users', key: 'user_id' },
  tariffs: { name: 'services', key: 'service_id' },
  services: { name: 'user_services', key: 'user_service_id' },
  withdrawals: { name: 'withdraw_history', key: 'withdraw_id' },
  spool: { name: 'spool', key: 'id' },
};

type TableName = keyof typeof TABLES;

/** Direct access to SHM's rows, since its API cannot create a service with dates in the past. */
export interface BillingTables {
  insertRow(table: TableName, row: object): Promise<number>;
  updateRow(table: TableName, id: number, changes: object): Promise<void>;
  listClientRows(table: TableName, userId: number): Promise<any[]>;
  setBillingType(type: string): Promise<void>;
  /** On a real installation, restores the billing type and deletes what was inserted. */
  close(): Promise<void>;
}

/** Moves every date of the client's services back, as if `durationMs` had passed. */
export async function advanceTime(tables: BillingTables, userId: number, durationMs: number): Promise<void> {
  const shiftDate = (date: string | null) => date && toShmTime(parseShmTime(date) - durationMs);
  for (const { withdraw_id, withdraw_date, end_date } of await tables.listClientRows('withdrawals', userId))
    await tables.updateRow('withdrawals', withdraw_id, {
      withdraw_date: shiftDate(withdraw_date),
      end_date: shiftDate(end_date),
    });
  for (const { user_service_id, expire } of await tables.listClientRows('services', userId))
    await tables.updateRow('services', user_service_id, { expire: shiftDate(expire) });
}

export function openSimulatorTables(shm: ShmState): BillingTables {
  const getTable = (table: TableName): any => shm[table];
  return {
    insertRow: async (table, row) => getTable(table).insertRow({ ...row })[TABLES[table].key],
    updateRow: async (table, id, changes) =>
      void getTable(table).updateRow(getTable(table).requireRow(id), changes),
    listClientRows: async (table, userId) =>
      getTable(table)
        .listRows()
        .filter((row) => row.user_id === userId)
        .map((row) => ({ ...row })),
    setBillingType: async (type) => void shm.config.set('billing', { type }),
    close: async () => {},
  };
}

export async function openMysqlTables(uri: string): Promise<BillingTables> {
  const allowPublicKeyRetrieval = new URL(uri).hostname === '127.0.0.1';
  const connection = await createConnection({
    uri,
    allowPublicKeyRetrieval,
    dateStrings: true,
    decimalNumbers: true,
  });
  const runQuery = async (sql: string, values: unknown[] = []): Promise<any> =>
    (await connection.query(sql, values))[0];
  const toColumns = (row: object) =>
    mapValues(row as Record<string, unknown>, (value) =>
      value && typeof value === 'object' ? JSON.stringify(value) : value,
    );
  const setBillingType = (type: string) =>
    runQuery("UPDATE config SET value = JSON_SET(value, '$.type', ?) WHERE `key` = 'billing'", [type]);
  const [{ originalType }] = await runQuery(
    "SELECT value->>'$.type' AS originalType FROM config WHERE `key` = 'billing'",
  );
  const insertedIds = { clients: [0], tariffs: [0] };
  return {
    async insertRow(table, row) {
      const { insertId } = await runQuery('INSERT INTO ?? SET ?', [TABLES[table].name, toColumns(row)]);
      insertedIds[table]?.push(insertId);
      return insertId;
    },
    updateRow: (table, id, changes) =>
      runQuery('UPDATE ?? SET ? WHERE ?? = ?', [
        TABLES[table].name,
        toColumns(changes),
        TABLES[table].key,
        id,
      ]),
    listClientRows: (table, userId) =>
      runQuery('SELECT * FROM ?? WHERE user_id = ? ORDER BY ??', [
        TABLES[table].name,
        userId,
        TABLES[table].key,
      ]),
    setBillingType,
    async close() {
      await setBillingType(originalType);
      for (const name of [
        'spool',
        'spool_history',
        'pays_history',
        'bonus_history',
        'withdraw_history',
        'user_services',
        'users',
      ])
        await runQuery('DELETE FROM ?? WHERE user_id IN (?)', [name, insertedIds.clients]);
      await runQuery('DELETE FROM services WHERE service_id IN (?)', [insertedIds.tariffs]);
      await connection.end();
    },
  };
}
