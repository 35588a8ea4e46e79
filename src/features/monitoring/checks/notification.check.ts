import { Injectable } from '@nestjs/common';
import { pick } from 'es-toolkit';
import { getCurrentTime } from '../../../common/time.js';
import { ShmClient } from '../../../shm/api/shm.client.js';
import { NotificationService } from '../../../shm/domain/notifications/notification.service.js';
import type { Finding } from '../finding.js';
import type { Check, CheckContext } from './check.js';

const LOOKBACK_HOURS = 24;

@Injectable()
export class NotificationCheck implements Check {
  readonly name = 'notifications';
  readonly backends = ['shm'] as const;
  readonly cadence = 'heavy';

  constructor(
    private readonly shm: ShmClient,
    private readonly notifications: NotificationService,
  ) {}

  async listFindings(context: CheckContext): Promise<Finding[]> {
    const now = getCurrentTime(await this.shm.resolveZone());
    const from = now.subtract({ hours: LOOKBACK_HOURS });
    const { undelivered, complete } = await this.notifications.listUndelivered(from);
    if (!complete)
      context.addWarning(
        'lower_bound',
        `Only the newest tasks of ${LOOKBACK_HOURS} hours were searched for failed notifications.`,
      );
    return [
      {
        severity: 'warning',
        kind: 'notifications_failed',
        resource: { id: 'shm:notifications', name: 'Notifications' },
        summary: `${undelivered.length} notifications were not delivered in the last ${LOOKBACK_HOURS} hours.`,
        count: undelivered.length,
        examples: undelivered.map(({ task }) => pick(task, ['user_id', 'executed', 'httpStatus', 'error'])),
        calls: undelivered.slice(0, 1).map(({ task }) => ({
          tool: 'notify_history',
          arguments: { shm_user_id: task.user_id ?? undefined },
          why: 'See the most recent undelivered notification and its error',
        })),
      },
    ];
  }
}
