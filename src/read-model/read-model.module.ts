import { Global, Module } from '@nestjs/common';
import { RemnaModule } from '../remna/remna.module.js';
import { ShmModule } from '../shm/shm.module.js';
import { SqlModule } from '../sql/sql.module.js';
import { DatabaseProbe } from './database-probe.js';
import { ReadModel } from './read-model.js';
import { PanelSource } from './sources/panel-source.js';
import { ShmSources } from './sources/shm-sources.js';
import { TableSources } from './sources/table-sources.js';
import { StorageProvider } from './storage/storage-provider.js';
import { OwnWrites } from './sync/own-writes.js';
import { Synchronizer } from './sync/synchronizer.js';
import { TableLoader } from './sync/table-loader.js';
import { TableWaiter } from './sync/table-waiter.js';
import { WarmUpTask } from './sync/warm-up.task.js';

@Global()
@Module({
  imports: [ShmModule, RemnaModule, SqlModule],
  providers: [
    DatabaseProbe,
    OwnWrites,
    PanelSource,
    ReadModel,
    ShmSources,
    StorageProvider,
    Synchronizer,
    TableLoader,
    TableSources,
    TableWaiter,
    WarmUpTask,
  ],
  exports: [ReadModel],
})
export class ReadModelModule {}
