import { toText, toCollationKey, type JsonObject } from '../json.js';
import type { Columns } from './columns.js';
import type { UndoLog } from './undo-log.js';

export interface TableDefinition<Key extends string> {
  key: Key;
  columns: Columns;
  indexed?: readonly string[];
}

type Index = Map<string, number[]>;

/** Rows with an auto-increment key. Change an indexed column through `updateRow`, never by assignment. */
export class Table<Row extends JsonObject, Key extends string = string> {
  readonly key: Key;
  readonly columns: Columns;
  private readonly indexed: readonly string[];
  private readonly rowsById: (Row | undefined)[] = [undefined];
  // Built on first use, so that a large business starts quickly.
  private readonly indexes = new Map<string, Index>();

  constructor(
    definition: TableDefinition<Key>,
    private readonly undoLog?: UndoLog,
  ) {
    this.key = definition.key;
    this.columns = definition.columns;
    this.indexed = definition.indexed ?? [];
  }

  /** Consumes an id without inserting a row, as a rolled-back insert does. */
  skipId(): number {
    return this.rowsById.push(undefined) - 1;
  }

  insertRow(values: Omit<Row, Key>): Row {
    const id = this.skipId();
    const row = Object.assign(values, { [this.key]: id }) as unknown as Row;
    this.storeRow(id, row);
    this.undoLog?.recordUndo(() => this.removeRow(row));
    return row;
  }

  updateRow(row: Row, changes: Partial<Row>): Row {
    const before = { ...row };
    this.removeFromIndexes(row);
    this.storeRow(this.getRowId(row), Object.assign(row, changes));
    this.undoLog?.recordUndo(() => this.updateRow(row, before));
    return row;
  }

  removeRow(row: Row): void {
    this.removeFromIndexes(row);
    this.rowsById[this.getRowId(row)] = undefined;
    this.undoLog?.recordUndo(() => this.storeRow(this.getRowId(row), row));
  }

  getRow(id: number | null | undefined): Row | undefined {
    return id == null ? undefined : this.rowsById[id];
  }

  requireRow(id: number | null | undefined): Row {
    const row = this.getRow(id);
    if (!row) throw new Error(`No row with ${this.key} ${id}`);
    return row;
  }

  getRowId(row: Row): number {
    return Number(row[this.key]);
  }

  listRows(): Row[] {
    return this.listRange(1, Infinity);
  }

  listRange(firstId: number, lastId: number): Row[] {
    const slots = this.rowsById.slice(Math.max(firstId, 0), Math.max(lastId + 1, 0));
    return slots.filter((row) => row !== undefined);
  }

  isIndexed(column: string): boolean {
    return this.indexed.includes(column);
  }

  findRows(column: string, value: unknown): Row[] {
    const ids = this.ensureIndex(column).get(toIndexKey(value)) ?? [];
    return ids.toSorted((left, right) => left - right).map((id) => this.requireRow(id));
  }

  private storeRow(id: number, row: Row): void {
    this.rowsById[id] = row;
    for (const [column, index] of this.indexes) addToIndex(index, row[column], id);
  }

  private removeFromIndexes(row: Row): void {
    for (const [column, index] of this.indexes) {
      const key = toIndexKey(row[column]);
      const remaining = index.get(key)?.filter((id) => id !== this.getRowId(row));
      if (remaining) index.set(key, remaining);
    }
  }

  private ensureIndex(column: string): Index {
    let index = this.indexes.get(column);
    if (!index) {
      index = new Map();
      for (const row of this.listRows()) addToIndex(index, row[column], this.getRowId(row));
      this.indexes.set(column, index);
    }
    return index;
  }
}

function toIndexKey(value: unknown): string {
  return toCollationKey(toText(value));
}

function addToIndex(index: Index, value: unknown, id: number): void {
  if (value == null) return;
  const key = toIndexKey(value);
  const ids = index.get(key);
  if (ids) ids.push(id);
  else index.set(key, [id]);
}
