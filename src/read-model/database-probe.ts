import { Injectable } from '@nestjs/common';
import { TableSources } from './sources/table-sources.js';
import { TableLoader } from './sync/table-loader.js';
import { type SystemName, TABLE_NAMES, TABLES } from './tables.js';

/** Checks, without loading anything, that a system's tables can be loaded from its database. */
@Injectable()
export class DatabaseProbe {
  constructor(
    private readonly sources: TableSources,
    private readonly loader: TableLoader,
  ) {}

  /** Throws the error for which a load would use the API instead. Returns false if there is no row to compare. */
  async probeDatabase(system: SystemName): Promise<boolean> {
    let hasComparedRow = false;
    for (const table of TABLE_NAMES.filter((name) => TABLES[name].system === system)) {
      const { databaseQuery } = this.sources.createSource(table);
      if (
        databaseQuery &&
        (await this.loader.runWithDatabaseScan(table, databaseQuery, () => Promise.resolve()))
      )
        hasComparedRow = true;
    }
    return hasComparedRow;
  }
}
