import { formatIsoTime } from '../iso-time.js';
import { UserRows } from './user-rows.js';

export interface Connection {
  userId: number;
  nodeUuid: string;
  ip: string;
  lastSeen: string;
}

/** The active connections that nodes report. */
export class ConnectionTable extends UserRows<Connection> {
  /** Nodes that the panel shows as connected but that fail connection queries. */
  readonly failingNodeUuids = new Set<string>();

  addConnection(userId: number, nodeUuid: string, ip: string, lastSeenMs: number): void {
    this.insertRow({ userId, nodeUuid, ip, lastSeen: formatIsoTime(lastSeenMs) });
  }
}
