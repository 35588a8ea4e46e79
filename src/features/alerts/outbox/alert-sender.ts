import type { RequestOptions } from '../../../channels/delivery.js';
import type { QueuedAlert } from './alert-outbox.js';

export type AlertBatch = [QueuedAlert, ...QueuedAlert[]];

/** Delivers the alerts of one destination. */
export interface AlertSender {
  readonly destination: string;
  /** The alerts of `due` that go in the next request. */
  selectBatch(due: AlertBatch): AlertBatch;
  /** Throws if `batch` must be sent again. Returns the `message` to store if it is to be edited later. */
  sendBatch(batch: AlertBatch, options: RequestOptions): Promise<string | undefined>;
}
