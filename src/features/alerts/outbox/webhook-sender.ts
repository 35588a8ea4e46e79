import type { RequestOptions } from '../../../channels/delivery.js';
import type { WebhookClient } from '../../../channels/webhook.client.js';
import { WEBHOOK_DESTINATION } from './alert-outbox.js';
import type { AlertBatch, AlertSender } from './alert-sender.js';

/** One request for each alert, since a receiver routes by `type` and deduplicates by id. */
export class WebhookSender implements AlertSender {
  readonly destination = WEBHOOK_DESTINATION;

  constructor(private readonly client: WebhookClient) {}

  selectBatch([first]: AlertBatch): AlertBatch {
    return [first];
  }

  async sendBatch([{ id, created_at, alert }]: AlertBatch, options: RequestOptions): Promise<undefined> {
    const timestamp = new Date(created_at).toISOString();
    await this.client.sendEvent(id, { type: alert.type, timestamp, data: alert.data }, options);
  }
}
