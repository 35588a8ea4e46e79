import { Injectable } from '@nestjs/common';
import { READ_CONCURRENCY } from '../../shm/api/bulk-reads.js';
import type { TableName } from '../tables.js';
import { PanelSource } from './panel-source.js';
import { ShmSources } from './shm-sources.js';
import type { TableSource } from './table-source.js';

@Injectable()
export class TableSources {
  constructor(
    private readonly shm: ShmSources,
    private readonly panel: PanelSource,
  ) {}

  /** `concurrency` is that of a scan's requests to SHM. */
  createSource(table: TableName, concurrency = READ_CONCURRENCY): TableSource {
    return table === 'accounts' ? this.panel.createSource() : this.shm.createSource(table, concurrency);
  }
}
