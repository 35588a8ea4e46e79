import * as z from 'zod';
import { Arg, argType, Tool, type ToolHandler } from '../../../toolkit/index.js';
import { SEGMENT_LIST, SEGMENT_PAGE } from '../segment.schema.js';
import { SegmentService } from '../segment.service.js';

class SegmentReadInput {
  @Arg(argType.uuid, { optional: true })
  segment_id?: string;

  @Arg(argType.limit(200))
  limit = 50;

  @Arg(argType.offset)
  offset = 0;
}

const OUTPUT = z.lazy(() => z.union([SEGMENT_PAGE, SEGMENT_LIST]));

@Tool({
  name: 'segment_read',
  description: "A segment's members, or without an id the segments.",
  input: SegmentReadInput,
  output: OUTPUT,
  backends: ['shm'],
  toolset: 'jobs',
})
export class SegmentReadTool implements ToolHandler<SegmentReadInput> {
  constructor(private readonly segments: SegmentService) {}

  handleCall({ segment_id, ...pageRequest }: SegmentReadInput): Promise<z.infer<typeof OUTPUT>> {
    return segment_id
      ? this.segments.readSegment(segment_id, pageRequest)
      : this.segments.listSegments(pageRequest);
  }
}
