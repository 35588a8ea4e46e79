import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { TASK_STATUSES, type TaskStatus } from '../../api/task.schema.js';
import { QUEUE_INSPECTION, type QueueInspection } from '../../domain/tasks/inspection.schema.js';
import { QueueInspectionService } from '../../domain/tasks/queue-inspection.service.js';

class SpoolInspectInput {
  @Arg(argType.id, { optional: true })
  shm_user_id?: number;

  @Arg(argType.oneOf(TASK_STATUSES), { optional: true })
  status?: TaskStatus;

  @Arg(argType.id)
  stuck_minutes = 15;

  @Arg(argType.limit(200))
  limit = 50;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'spool_inspect',
  description: "SHM's task queue: stuck, failing and paused tasks, oldest first, and the latest attempts.",
  input: SpoolInspectInput,
  output: QUEUE_INSPECTION,
  backends: ['shm'],
  toolset: 'provisioning',
  bots: { client: 'shm_user_id' },
})
export class SpoolInspectTool implements ToolHandler<SpoolInspectInput> {
  constructor(private readonly inspection: QueueInspectionService) {}

  handleCall(input: SpoolInspectInput, call: ToolCall): Promise<QueueInspection> {
    return this.inspection.inspectQueue(call, input);
  }
}
