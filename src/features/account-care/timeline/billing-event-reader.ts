import { Injectable } from '@nestjs/common';
import { BonusRepository } from '../../../shm/api/bonus.repository.js';
import { PaymentRepository } from '../../../shm/api/payment.repository.js';
import { type Task, TaskRepository } from '../../../shm/api/task.repository.js';
import { WithdrawalRepository } from '../../../shm/api/withdrawal.repository.js';
import {
  NotificationService,
  selectLastAttempts,
} from '../../../shm/domain/notifications/notification.service.js';
import { getEventName } from '../../../shm/domain/tasks/task-state.js';
import type { TimelineEvent } from './client-timeline.schema.js';
import { type EventCollector, formatEventTime, MAX_SOURCE_ROWS } from './event-collector.js';

const PAGE_REQUEST = { limit: MAX_SOURCE_ROWS };
const TASK_SOURCE = 'provisioning and notifications';

/** Reads a client's events from SHM's ledgers and tasks. */
@Injectable()
export class BillingEventReader {
  constructor(
    private readonly payments: PaymentRepository,
    private readonly bonuses: BonusRepository,
    private readonly withdrawals: WithdrawalRepository,
    private readonly tasks: TaskRepository,
    private readonly notifications: NotificationService,
  ) {}

  async collectLedgerEvents(collector: EventCollector, userId: number): Promise<void> {
    const [payments, bonuses, withdrawals] = await Promise.all([
      collector.readRows('payments', this.payments.listByClientId(userId, PAGE_REQUEST)),
      collector.readRows('bonuses', this.bonuses.listByClientId(userId, PAGE_REQUEST)),
      collector.readRows('charges', this.withdrawals.listByClientId(userId, PAGE_REQUEST)),
    ]);
    collector.addEvents([
      ...payments.map(({ date, money, pay_system_id }): TimelineEvent => ({
        at: date,
        type: 'payment',
        amount: money,
        pay_system: pay_system_id,
      })),
      // Bonus that was spent on a period is shown in that charge.
      ...bonuses
        .filter(({ bonus, withdraw_id }) => bonus > 0 || withdraw_id === null)
        .map(({ date, bonus }): TimelineEvent => ({ at: date, type: 'bonus', amount: bonus })),
      ...withdrawals.flatMap(
        ({ withdraw_date, user_service_id, total, bonus, end_date }): TimelineEvent[] => {
          if (withdraw_date === null) return [];
          const until = end_date && formatEventTime(end_date);
          return [
            {
              at: withdraw_date,
              type: 'charge',
              user_service_id,
              amount: total,
              bonus: bonus || undefined,
              until,
            },
          ];
        },
      ),
    ]);
  }

  /** One event for each task, however often it was retried. */
  async collectTaskEvents(collector: EventCollector, userId: number): Promise<void> {
    const [attempts, queue = []] = await Promise.all([
      collector.readRows(TASK_SOURCE, this.notifications.listAttempts({ userId }, PAGE_REQUEST)),
      collector.readSource(TASK_SOURCE, this.tasks.listQueuedByClientId(userId)),
    ]);
    const lastAttempts = selectLastAttempts(attempts);
    const notifications = lastAttempts.filter(({ isNotification }) => isNotification);
    // The queue has a task's current status, and the tasks that have not run or whose history has expired.
    const queuedTasks = queue.filter(({ id }) => !notifications.some(({ task }) => task.spool_id === id));
    const finishedTasks = lastAttempts
      .filter(({ isNotification, task }) => !isNotification && !queue.some(({ id }) => id === task.spool_id))
      .map(({ task }) => task);
    collector.addEvents([
      ...notifications.map(({ task, verdict }): TimelineEvent => ({
        at: task.executed ?? task.created,
        type: 'notification',
        event: getEventName(task),
        verdict,
      })),
      ...[...queuedTasks, ...finishedTasks].filter((task) => task.user_service_id).map(toProvisioningEvent),
    ]);
  }
}

function toProvisioningEvent(task: Task): TimelineEvent {
  const { executed, created, user_service_id, status } = task;
  return {
    at: executed ?? created,
    type: 'provisioning',
    user_service_id,
    event: getEventName(task),
    status,
  };
}
