import { Injectable } from '@nestjs/common';
import { countBy } from 'es-toolkit';
import { OutputBudget, parseDateRange, type ReadContext, toPaging } from '../../../toolkit/index.js';
import type { Page } from '../../../upstream/page.js';
import { ShmClient } from '../../api/shm.client.js';
import type { TaskStatus } from '../../api/task.schema.js';
import { ClientExistenceService } from '../clients/client-existence.service.js';
import { toNotificationRow, wasSendAttempted } from './notification-row.js';
import type { Delivery, NotificationHistory } from './notification.schema.js';
import { type NotificationAttempt, NotificationService, selectLastAttempts } from './notification.service.js';

export interface NotificationHistoryQuery {
  shm_user_id?: number;
  status?: TaskStatus;
  only_notifications: boolean;
  from?: string;
  to?: string;
  limit: number;
  offset: number;
}

@Injectable()
export class NotificationHistoryService {
  constructor(
    private readonly budget: OutputBudget,
    private readonly shm: ShmClient,
    private readonly existence: ClientExistenceService,
    private readonly notifications: NotificationService,
  ) {}

  async readHistory(context: ReadContext, query: NotificationHistoryQuery): Promise<NotificationHistory> {
    const { shm_user_id: userId, status, limit, offset, from, to } = query;
    const period = from || to ? parseDateRange(query, await this.shm.resolveZone()) : undefined;
    const [page] = await Promise.all([
      this.notifications.listAttempts({ userId, status, period }, { limit, offset }),
      this.existence.checkClientFilter(context, userId),
    ]);
    return this.budget.renderLargestPrefix(context, page.rows, (rows, pageContext) =>
      renderHistory(pageContext, query, { rows, total: page.total }),
    );
  }
}

function renderHistory(
  context: ReadContext,
  { status, only_notifications, to, limit, offset }: NotificationHistoryQuery,
  page: Page<NotificationAttempt>,
): NotificationHistory {
  const scanned = page.rows;
  const notifications = scanned.filter((attempt) => attempt.isNotification);
  const rows = (only_notifications ? notifications : scanned).map(toNotificationRow);
  const paging = toPaging(page, { limit, offset });

  // A message that was retried counts once, by its last attempt.
  const outcomes = selectLastAttempts(notifications);
  addOutcomeWarnings(context, outcomes);
  if ((status || to || offset > 0) && outcomes.some(({ task }) => task.status === 'FAIL'))
    context.addWarning(
      'retries_not_shown',
      'SHM retries a failed message, and status, to or offset may hide the successful attempt.',
    );
  const countByVerdict: Partial<Record<Delivery['verdict'], number>> = countBy(
    outcomes,
    ({ verdict }) => verdict,
  );
  if (paging.next_offset)
    context.addWarning('truncated', 'Older attempts are not counted; continue from window.next_offset.');
  return {
    summary: { DELIVERED: 0, SKIPPED: 0, UNDELIVERED: 0, NOT_RECORDED: 0, ...countByVerdict },
    window: {
      ...paging,
      scanned: scanned.length,
      notifications: notifications.length,
      returned: rows.length,
    },
    rows,
  };
}

function addOutcomeWarnings(context: ReadContext, outcomes: NotificationAttempt[]): void {
  const unrecorded = outcomes.filter(({ verdict }) => verdict === 'NOT_RECORDED');
  if (outcomes.length === 0)
    context.addWarning(
      'notifications_absent_in_window',
      'These attempts include no notification. One that has not run yet is still in the queue.',
    );
  if (outcomes.some(({ cause }) => cause === 'empty_render'))
    context.addWarning(
      'empty_render',
      'A template produced no text, so nothing was sent, although the task says SUCCESS.',
    );
  if (unrecorded.length > 0)
    context.addWarning(
      'delivery_verdict_not_recorded',
      'NOT_RECORDED means unknown: neither delivered nor lost.',
    );
  if (unrecorded.some((attempt) => wasSendAttempted(attempt) === false))
    context.addWarning(
      'send_never_ran',
      'A task with no recorded outcome ended so fast that it probably sent nothing.',
    );
}
