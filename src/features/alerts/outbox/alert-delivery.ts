import { Injectable, Logger } from '@nestjs/common';
import { Redactor } from '../../../redaction/redactor.js';
import { Settings } from '../../../settings/settings.js';
import { hasFailureReason } from '../../../upstream/upstream-error.js';
import { AlertOutbox, type QueuedAlert } from './alert-outbox.js';
import type { AlertBatch, AlertSender } from './alert-sender.js';

/** Sends a destination's due alerts, in one process at a time. An alert without a response is sent again. */
@Injectable()
export class AlertDelivery {
  private readonly logger = new Logger(AlertDelivery.name);

  constructor(
    private readonly outbox: AlertOutbox,
    private readonly settings: Settings,
    private readonly redactor: Redactor,
  ) {}

  /** Returns when nothing is due, or at the first failure. */
  deliverAlerts(sender: AlertSender, signal?: AbortSignal): Promise<void> {
    return this.outbox.tryRunWithLock(sender.destination, async () => {
      while (!signal?.aborted) {
        const [first, ...others] = await this.outbox.listDueAlerts(sender.destination);
        if (!first || !(await this.sendNextBatch(sender, [first, ...others]))) return;
      }
    });
  }

  /** Shutdown does not abort the request, since an alert whose response is lost would arrive twice. */
  private async sendNextBatch(sender: AlertSender, due: AlertBatch): Promise<boolean> {
    const batch = sender.selectBatch(due);
    let message: string | undefined;
    try {
      message = await sender.sendBatch(batch, { timeoutMs: this.settings.values.HQ_MCP_UPSTREAM_TIMEOUT_MS });
    } catch (error) {
      await this.recordFailure(due, batch, error);
      return false;
    }
    await this.outbox.updateAlerts(batch, {
      state: message ? 'displayed' : 'done',
      message,
      last_error: null,
    });
    return true;
  }

  private recordFailure(due: AlertBatch, batch: QueuedAlert[], error: unknown): Promise<void> {
    const detail = this.redactor.redactText(error instanceof Error ? error.message : String(error));
    this.logger.error({ msg: 'alert not delivered', destination: due[0].destination, error: detail });
    if (hasFailureReason(error, 'rejected')) return this.outbox.postponeAlerts(batch, 'rejected', detail);
    const retryAfterMs = hasFailureReason(error, 'rate_limited') ? error.failure.retryAfterMs : undefined;
    return this.outbox.postponeAlerts(due, 'pending', detail, retryAfterMs);
  }
}
