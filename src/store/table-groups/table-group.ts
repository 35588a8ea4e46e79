/** One feature's tables, which are the same in SQLite and PostgreSQL. */
export interface TableGroup<GroupTables> {
  statements: string[];
  /** What `hq-mcp state copy` moves, in foreign-key order. A table that can be rebuilt is left out. */
  copiedTables: (keyof GroupTables)[];
}
