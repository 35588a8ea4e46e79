import type { Backend } from 'openworkflow/internal';

export interface EngineStorage {
  backend: Backend;
  /** The engine prunes nothing. A job whose run is deleted while it is active gets a new one. */
  deleteRuns(updatedBefore: Date): Promise<unknown>;
}
