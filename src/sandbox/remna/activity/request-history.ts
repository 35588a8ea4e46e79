import { formatIsoTime } from '../iso-time.js';
import { UserRows } from './user-rows.js';

const ROWS_PER_USER = 24;

export interface SubscriptionRequest {
  id: number;
  userId: number;
  requestAt: string;
  requestIp: string | null;
  userAgent: string | null;
  srrRuleName: string | null;
  srrResponseType: string;
}

type RequestDetails = Partial<Omit<SubscriptionRequest, 'id' | 'userId' | 'requestAt'>>;

/** Subscription fetch records. Add each user's requests in chronological order. */
export class RequestHistory extends UserRows<SubscriptionRequest> {
  private lastId = 0;

  addRequest(userId: number, atMs: number, details: RequestDetails = {}): void {
    const defaults = { requestIp: null, userAgent: null, srrRuleName: null, srrResponseType: 'XRAY_BASE64' };
    this.insertRow(
      { id: ++this.lastId, userId, requestAt: formatIsoTime(atMs), ...defaults, ...details },
      ROWS_PER_USER,
    );
  }
}
