import {
  Arg,
  argType,
  DateRangeInput,
  Tool,
  type ToolCall,
  type ToolHandler,
} from '../../../toolkit/index.js';
import { TASK_STATUSES, type TaskStatus } from '../../api/task.schema.js';
import { NotificationHistoryService } from '../../domain/notifications/notification-history.service.js';
import {
  NOTIFICATION_HISTORY,
  type NotificationHistory,
} from '../../domain/notifications/notification.schema.js';

class NotifyHistoryInput extends DateRangeInput {
  @Arg(argType.id, { optional: true })
  shm_user_id?: number;

  @Arg(argType.oneOf(TASK_STATUSES), { optional: true })
  status?: TaskStatus;

  @Arg(argType.boolean)
  only_notifications = true;

  @Arg(argType.limit(200))
  limit = 50;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'notify_history',
  description:
    'Lists each notification attempt as delivered, skipped, undelivered or not recorded. SHM keeps 30 days.',
  input: NotifyHistoryInput,
  output: NOTIFICATION_HISTORY,
  backends: ['shm'],
  toolset: 'provisioning',
  bots: { client: 'shm_user_id' },
})
export class NotifyHistoryTool implements ToolHandler<NotifyHistoryInput> {
  constructor(private readonly history: NotificationHistoryService) {}

  handleCall(input: NotifyHistoryInput, call: ToolCall): Promise<NotificationHistory> {
    return this.history.readHistory(call, input);
  }
}
