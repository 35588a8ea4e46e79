import { UpstreamError } from '../upstream/upstream-error.js';
import type { TableStatus } from './table-status.js';
import { TABLES } from './tables.js';

/** A table was not ready before the call's deadline. */
export class LoadingError extends UpstreamError {
  constructor(pending: readonly TableStatus[]) {
    const progress = pending
      .map(({ table, read, total }) =>
        total === null ? `${table} not started` : `${table} ${read} of ${total} rows`,
      )
      .join(', ');
    const system = TABLES[pending[0]?.table ?? 'services'].system;
    super({ system, endpoint: 'GET /', reason: 'incomplete', detail: progress });
    this.message = `The read model is still loading: ${progress}`;
  }

  override get remedy(): string {
    return 'Call again, without fresh: the load goes on, or resumes where it stopped. The database roles of docs/read-model.md make it faster.';
  }
}
