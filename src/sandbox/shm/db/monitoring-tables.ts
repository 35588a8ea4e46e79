import { defineColumns } from './columns.js';
import { Table } from './table.js';
import type { JsonObject } from '../json.js';

/** The tables that SHM gained in 3.0.36. */
export class MonitoringTables {
  readonly broadcasts = new Table<JsonObject & { id: number }, 'id'>({
    key: 'id',
    columns: defineColumns({
      number: 'id',
      text: 'name status',
      date: 'created_at last_executed_at finished_at',
    }),
  });
  /** The real table has no key. */
  readonly apiLog = new Table<JsonObject & { id: number }, 'id'>({
    key: 'id',
    columns: defineColumns({ number: 'user_id response_code', text: 'url method ip', date: 'date' }),
  });
}
