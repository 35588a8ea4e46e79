import type { ShmDatabase } from './database.js';
import { buildTaskRow } from './defaults.js';
import type { TaskRow } from './rows.js';
import type { JsonObject } from '../json.js';

const DISPATCH_DELAY_MS = 20;

/** Schedules tasks. A row inserted directly into the table is never scheduled, so seeded tasks do not run. */
export class SpoolQueue {
  private readonly timers = new Map<number, NodeJS.Timeout>();
  private onDue: ((taskId: number) => void) | undefined;

  constructor(private readonly db: ShmDatabase) {}

  setDueListener(onDue: (taskId: number) => void): void {
    this.onDue = onDue;
  }

  enqueueTask(userId: number, event: JsonObject, settings: JsonObject | null): TaskRow {
    const task = this.db.spool.insertRow(buildTaskRow(userId, event, settings, this.db.getCurrentTime()));
    this.scheduleTask(task);
    return task;
  }

  retryTask(task: TaskRow): void {
    this.scheduleTask(this.db.spool.updateRow(task, { status: 'NEW', delayed: 0 }));
  }

  scheduleTask({ id }: TaskRow, delayMs: number = DISPATCH_DELAY_MS): void {
    clearTimeout(this.timers.get(id));
    const timer = setTimeout(() => {
      this.timers.delete(id);
      this.onDue?.(id);
    }, delayMs);
    this.timers.set(id, timer.unref());
  }

  close(): void {
    this.onDue = undefined;
    for (const timer of this.timers.values()) clearTimeout(timer);
  }
}
