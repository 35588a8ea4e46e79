import { Injectable } from '@nestjs/common';
import { attemptAsync, delay } from 'es-toolkit';
import { TaskRepository } from '../../../shm/api/task.repository.js';
import { CallScope } from '../../../upstream/call-scope.js';

/** An idle worker can take 20 seconds to notice a task. */
const WORKER_TIMEOUT_MS = 25_000;
/** The rest of the deadline is reserved for deleting or pausing the task. */
const MAX_DEADLINE_SHARE = 0.6;

/** Polls the state of one task in SHM's queue. */
@Injectable()
export class TaskMonitor {
  constructor(private readonly tasks: TaskRepository) {}

  /**
   * Waiting here, and not in the read-back, lets a failed run be reported as failed immediately.
   * A failed read only ends the wait: the preceding write was accepted.
   */
  async waitForWorker(taskId: number): Promise<void> {
    const deadline =
      Date.now() + Math.min(WORKER_TIMEOUT_MS, CallScope.getCurrent().remainingMs * MAX_DEADLINE_SHARE);
    for (
      let intervalMs = 50;
      Date.now() + intervalMs < deadline;
      intervalMs = Math.min(intervalMs * 2, 1000)
    ) {
      await delay(intervalMs);
      const [, task] = await attemptAsync(() => this.tasks.findQueuedTask(taskId));
      if (task?.status !== 'NEW') return;
    }
  }
}
