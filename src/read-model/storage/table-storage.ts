import { type Kysely, sql } from 'kysely';
import PQueue from 'p-queue';
import { StoreError } from '../../store/store-errors.js';
import type { ReadModelStateTables } from '../../store/table-groups/read-model-tables.js';
import type { Database } from '../../store/tables.js';
import { type ReadModelDatabase, type Row, type SystemName, type TableName, TABLES } from '../tables.js';
import { applyRowChanges, countRows, findRowChanges, type RowScope } from './row-changes.js';
import type { StateDocument, TableState } from './table-state.js';

type StateDatabase = Kysely<ReadModelStateTables>;

export interface Connections {
  /** `memory` is private to this process. */
  kind: 'sqlite' | 'postgres' | 'memory';
  writer: Database;
  reader: Database;
  close(): Promise<void>;
}

/** Bounds the memory of concurrent reports, and their share of PostgreSQL's pool. */
const SNAPSHOT_CONCURRENCY = 2;

/** The tables and their states. Every write is one short transaction. */
export class TableStorage {
  private readonly snapshots = new PQueue({ concurrency: SNAPSHOT_CONCURRENCY });

  constructor(
    readonly connections: Connections,
    private readonly installations: Record<SystemName, string>,
  ) {}

  /** What another installation left in the table counts as absent. */
  async getState(table: TableName, database: unknown = this.connections.writer): Promise<TableState> {
    const row = await (database as StateDatabase)
      .selectFrom('hq_read_states')
      .selectAll()
      .where('name', '=', table)
      .executeTakeFirst();
    const installation = this.installations[TABLES[table].system];
    const document = JSON.parse(row?.document ?? '{}') as Partial<StateDocument>;
    return {
      ...(document.installation === installation && document),
      installation,
      generation: row?.generation ?? 0,
      usedAt: row?.used_at ?? 0,
      polledAt: row?.polled_at ?? 0,
    };
  }

  /** Records that a caller needs `table`, and with `invalidate` that it needs a new pass. */
  async markUsed(table: TableName, invalidate: boolean, isPolling: boolean): Promise<void> {
    const usage = isPolling ? { polled_at: Date.now() } : { used_at: Date.now() };
    await (this.connections.writer as unknown as StateDatabase)
      .insertInto('hq_read_states')
      .values({ name: table, used_at: 0, polled_at: 0, ...usage, generation: 0, document: '{}' })
      .onConflict((conflict) =>
        conflict.column('name').doUpdateSet((row) => ({
          ...usage,
          generation: row('hq_read_states.generation', '+', Number(invalidate)),
        })),
      )
      .execute();
  }

  /** Takes the table over from another installation, if one has it. */
  updateState(table: TableName, update: (state: TableState) => Partial<StateDocument>): Promise<void> {
    return this.runWithState(table, (transaction, state) =>
      this.saveState(transaction, table, { ...state, ...update(state) }),
    );
  }

  /** Makes `rows` the only rows in `scope`, and writes only those that differ. */
  replaceRows(
    table: TableName,
    scope: RowScope,
    rows: Row[],
    changes?: Partial<StateDocument>,
  ): Promise<void> {
    return this.runWithState(table, async (transaction, state) => {
      if (!state.loaded && !state.pass)
        throw new StoreError('Give each installation its own HQ_MCP_DATABASE_URL.', {
          code: `read model table ${table} was taken over`,
        });
      const rowChanges = await findRowChanges(transaction, table, scope, rows);
      await applyRowChanges(transaction, table, rowChanges, this.connections.kind === 'postgres');
      if (changes) await this.saveState(transaction, table, { ...state, ...changes });
    });
  }

  countRows(table: TableName, scope: RowScope): Promise<{ rowCount: number; highestId: number }> {
    return countRows(this.connections.writer, table, scope);
  }

  /** The query planner needs this after a first load. */
  async updateStatistics(table: TableName): Promise<void> {
    await sql`ANALYZE ${sql.table(`hq_read_${table}`)}`.execute(this.connections.writer);
  }

  /** All statements of `work` see the same rows, and block no writer. */
  runInSnapshot<T>(work: (database: ReadModelDatabase) => Promise<T>): Promise<T> {
    return this.snapshots.add(() =>
      this.connections.reader.transaction().execute(async (transaction) => {
        if (this.connections.kind === 'postgres')
          await sql`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY`.execute(transaction);
        return work(transaction as unknown as ReadModelDatabase);
      }),
    );
  }

  private runWithState(
    table: TableName,
    work: (transaction: Database, state: TableState) => Promise<void>,
  ): Promise<void> {
    return this.connections.writer.transaction().execute(async (transaction) => {
      // Serialises a table's writers, as BEGIN IMMEDIATE does in SQLite.
      if (this.connections.kind === 'postgres')
        await sql`SELECT 1 FROM hq_read_states WHERE name = ${table} FOR UPDATE`.execute(transaction);
      await work(transaction, await this.getState(table, transaction));
    });
  }

  private async saveState(
    transaction: Database,
    table: TableName,
    { installation, loaded, pass }: StateDocument,
  ): Promise<void> {
    await (transaction as unknown as StateDatabase)
      .updateTable('hq_read_states')
      .set({ document: JSON.stringify({ installation, loaded, pass } satisfies StateDocument) })
      .where('name', '=', table)
      .execute();
  }
}
