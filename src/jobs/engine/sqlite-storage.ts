import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { BackendSqlite } from 'openworkflow/sqlite';
import { createPrivateFile } from '../../store/sqlite/open-sqlite.js';
import type { EngineStorage } from './engine-storage.js';

/** Only for the holder of the engine's lease. */
export async function openSqliteStorage(stateDirectory: string, namespace: string): Promise<EngineStorage> {
  const path = join(stateDirectory, `workflows-${namespace}.sqlite`);
  await createPrivateFile(path);
  const backend = BackendSqlite.connect(path);
  const runStatement = (sql: string, parameter: string): void => {
    using database = new DatabaseSync(path);
    database.prepare(sql).run(parameter);
  };
  // The previous holder has stopped, so its runs need not wait for the engine's own lease to expire.
  runStatement(
    "UPDATE workflow_runs SET available_at = ? WHERE status = 'running' AND worker_id IS NOT NULL",
    new Date().toISOString(),
  );
  return {
    backend,
    deleteRuns: (updatedBefore) =>
      Promise.try(
        runStatement,
        'DELETE FROM workflow_runs WHERE updated_at < ?',
        updatedBefore.toISOString(),
      ),
  };
}
