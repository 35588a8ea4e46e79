import { formatIsoTime } from '../iso-time.js';
import { UserRows } from './user-rows.js';

export interface UsageRecord {
  userId: number;
  nodeUuid: string;
  /** The UTC day, as `YYYY-MM-DD`. */
  date: string;
  bytes: number;
}

export function formatUtcDay(epochMs: number): string {
  return formatIsoTime(epochMs).slice(0, 10);
}

/** Traffic by user, node and day. It is separate from the user's counters, which can be reset. */
export class UsageTable extends UserRows<UsageRecord> {
  addUsage(userId: number, nodeUuid: string, atMs: number, bytes: number): void {
    this.insertRow({ userId, nodeUuid, date: formatUtcDay(atMs), bytes });
  }
}
