import { formatDateTime, getCurrentTime, isAfter } from '../../common/time.js';
import {
  Arg,
  argType,
  parseBoundary,
  Tool,
  type ToolCall,
  ToolError,
  type ToolHandler,
} from '../../toolkit/index.js';
import { OPERATION_RESULT, OperationRepository, type OperationResult } from '../api/operation.repository.js';
import { getOperation } from '../api/operations/operations.js';
import { ResourceResolver } from '../domain/lookup/resource-resolver.js';
import { HETZNER_TOOL } from '../domain/operations/tool-defaults.js';
import { declareWrapper } from '../domain/operations/wrapper-operations.js';
import { ServerSelectorInput } from './server.input.js';

class ServerMetricsInput extends ServerSelectorInput {
  @Arg(argType.oneOf(['cpu', 'disk', 'network']))
  type!: string;

  @Arg(argType.dateTime, { optional: true, description: 'Default: an hour before end' })
  start?: string;

  @Arg(argType.dateTime, { optional: true })
  end?: string;

  @Arg(argType.integer({ min: 1 }), { description: 'Seconds' })
  step: number = 60;
}

@Tool({
  ...HETZNER_TOOL,
  ...declareWrapper('hcloud_get_server_metrics'),
  description: "A Hetzner server's CPU, disk or network use over time, up to 30 days back.",
  input: ServerMetricsInput,
  output: OPERATION_RESULT,
})
export class GetServerMetricsTool implements ToolHandler<ServerMetricsInput> {
  constructor(
    private readonly resolver: ResourceResolver,
    private readonly operations: OperationRepository,
  ) {}

  async handleCall(input: ServerMetricsInput, call: ToolCall): Promise<OperationResult> {
    const end = input.end ? parseBoundary(input.end, 'utc', 'end') : getCurrentTime();
    const start = input.start ? parseBoundary(input.start, 'utc') : end.subtract({ hours: 1 });
    const period = { start: formatDateTime(start, 'second'), end: formatDateTime(end, 'second') };
    if (!isAfter(end, start))
      throw new ToolError('invalid_input', `start=${period.start} must be before end=${period.end}`);
    const id = input.id ?? (await this.resolver.requireServer(input)).id;
    return this.operations.readOperation(
      getOperation('get_server_metrics_raw'),
      { id, type: input.type, step: input.step, ...period },
      call,
    );
  }
}
