import { FreshArg } from '../../../read-model/index.js';
import { ToolAccess } from '../../../toolkit/tool-access.js';
import { Arg, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { FILTER_ARGUMENT } from '../filter/filter-argument.js';
import type { SegmentFilter } from '../filter/segment-filter.js';
import { CREATED_SEGMENT, type CreatedSegment } from '../segment.schema.js';
import { SegmentService } from '../segment.service.js';

class SegmentCreateInput {
  @Arg(FILTER_ARGUMENT)
  filter!: SegmentFilter;

  @FreshArg()
  fresh = false;
}

@Tool({
  name: 'segment_create',
  description: 'Save the customers who match every filter key, for job_create or report_export.',
  input: SegmentCreateInput,
  output: CREATED_SEGMENT,
  backends: ['shm'],
  toolset: 'jobs',
})
export class SegmentCreateTool implements ToolHandler<SegmentCreateInput> {
  constructor(
    private readonly segments: SegmentService,
    private readonly access: ToolAccess,
  ) {}

  async handleCall({ filter, fresh }: SegmentCreateInput, call: ToolCall): Promise<CreatedSegment> {
    if (filter.audit_bucket) this.access.assertNotDenied(call.caller, 'sync_audit');
    if (filter.abuse_finding) this.access.assertNotDenied(call.caller, 'abuse_report');
    return this.segments.createSegment(filter, call, { fresh });
  }
}
