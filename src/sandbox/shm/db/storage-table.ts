import { toCollationKey } from '../json.js';
import { STORAGE_COLUMNS } from './columns.js';
import type { StorageRow } from './rows.js';
import { Table } from './table.js';
import type { UndoLog } from './undo-log.js';

const JSON_VALUE_SETTINGS = { json: 1 };

/** Named values of each client. */
export class StorageTable extends Table<StorageRow, 'id'> {
  constructor(
    undoLog: UndoLog,
    private readonly getCurrentTime: () => string,
  ) {
    super({ key: 'id', columns: STORAGE_COLUMNS, indexed: ['user_id'] }, undoLog);
  }

  findEntry(userId: number, name: string): StorageRow | undefined {
    return this.findRows('user_id', userId).find((row) => toCollationKey(row.name) === toCollationKey(name));
  }

  addEntry(
    userId: number,
    name: string,
    data: StorageRow['data'],
    created: string = this.getCurrentTime(),
  ): StorageRow {
    const settings = typeof data === 'object' && data !== null ? JSON_VALUE_SETTINGS : null;
    return this.insertRow({ user_id: userId, name, user_service_id: null, created, data, settings });
  }

  saveEntry(userId: number, name: string, data: StorageRow['data']): StorageRow {
    this.removeEntry(userId, name);
    return this.addEntry(userId, name, data);
  }

  removeEntry(userId: number, name: string): void {
    const row = this.findEntry(userId, name);
    if (row) this.removeRow(row);
  }
}
