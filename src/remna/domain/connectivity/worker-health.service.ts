import { Injectable } from '@nestjs/common';
import type { ReadContext } from '../../../toolkit/index.js';
import { PanelSystemRepository } from '../../api/system.repository.js';
import { skipIfScopeDenied } from './optional-check.js';

/** `unchecked`: the token or the panel does not tell. `unread`: the read failed. */
export type WorkerState = 'up' | 'down' | 'unchecked' | 'unread';

export const WORKER_DOWN_MESSAGE =
  "The panel's worker process is down: node states are stale, and new or changed accounts reach no node.";
export const WORKER_DOWN_REMEDY = 'Restart the panel, and read the log of its worker.';

const CHECK = { subject: "whether the panel's worker runs", scope: 'system:read' };

@Injectable()
export class WorkerHealthService {
  constructor(private readonly system: PanelSystemRepository) {}

  async readState(context: ReadContext): Promise<WorkerState> {
    const { ok, value: isAlive } = await context.readSource(
      CHECK.subject,
      skipIfScopeDenied(context, CHECK, this.system.isWorkerAlive()),
    );
    if (!ok) return 'unread';
    if (isAlive === null) return 'unchecked';
    return isAlive ? 'up' : 'down';
  }
}

export function warnIfWorkerDown(context: ReadContext, worker: WorkerState): void {
  if (worker === 'down') context.addWarning('panel_worker_down', WORKER_DOWN_MESSAGE, WORKER_DOWN_REMEDY);
}
