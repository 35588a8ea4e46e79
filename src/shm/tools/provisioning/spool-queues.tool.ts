import * as z from 'zod';
import {
  Arg,
  argType,
  markPageable,
  Tool,
  type ToolCall,
  type ToolHandler,
  toPaging,
} from '../../../toolkit/index.js';
import { BroadcastRepository } from '../../api/broadcast.repository.js';
import { OPTIONAL_ROUTE_PAGING, readOptionalRoute, UNKNOWN_PAGING } from '../../domain/optional-route.js';

class SpoolQueuesInput {
  @Arg(argType.id, { optional: true })
  id?: number;

  @Arg(argType.boolean, { description: 'Unfinished' })
  active_only = false;

  @Arg(argType.limit(200))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;
}

const OUTPUT = z.lazy(() =>
  OPTIONAL_ROUTE_PAGING.unwrap().extend({
    queues: markPageable(
      z.array(
        z.object({
          id: z.number(),
          name: z.string(),
          status: z.string(),
          rate_limit: z.number().nullable(),
          created_at: z.string().nullable(),
          last_executed_at: z.string().nullable(),
          finished_at: z.string().nullable(),
          total_added: z.number(),
          success: z.number(),
          fail: z.number(),
          skipped: z.number(),
          delayed: z.number(),
          stuck: z.number(),
          paused: z.number(),
          pending: z.number(),
          progress_pct: z.number().nullable(),
        }),
      ),
    ).nullable(),
  }),
);

@Tool({
  name: 'spool_queues',
  description: 'Progress of broadcasts. Needs SHM 3.0.36.',
  input: SpoolQueuesInput,
  output: OUTPUT,
  backends: ['shm'],
  toolset: 'provisioning',
})
export class SpoolQueuesTool implements ToolHandler<SpoolQueuesInput> {
  constructor(private readonly broadcasts: BroadcastRepository) {}

  async handleCall(
    { id, active_only, limit, offset }: SpoolQueuesInput,
    call: ToolCall,
  ): Promise<z.infer<typeof OUTPUT>> {
    const pageRequest = { limit, offset };
    const { available, value: page } = await readOptionalRoute(
      call,
      'broadcast queues',
      this.broadcasts.listBroadcasts({ id, unfinished: active_only }, pageRequest),
    );
    const stuck = page?.rows.filter((queue) => queue.stuck > 0 && queue.finished_at === null) ?? [];
    if (stuck.length > 0)
      call.addWarning(
        'spool_queue_stuck',
        `SHM never marks a queue with stuck tasks as finished: ${stuck.map((queue) => queue.id).join(', ')}.`,
      );
    return {
      available,
      ...(page ? toPaging(page, pageRequest) : UNKNOWN_PAGING),
      queues: page?.rows ?? null,
    };
  }
}
