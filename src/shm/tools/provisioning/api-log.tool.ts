import {
  Arg,
  argType,
  DateRangeInput,
  Tool,
  type ToolCall,
  type ToolHandler,
} from '../../../toolkit/index.js';
import { API_LOG_PAGE, type ApiLog, ApiLogService } from '../../domain/api-log/api-log.service.js';

class ApiLogInput extends DateRangeInput {
  @Arg(argType.id, { optional: true })
  shm_user_id?: number;

  @Arg(argType.integer({ min: 0 }), { optional: true })
  response_code?: number;

  @Arg(argType.text(), { optional: true, description: 'Exact' })
  url?: string;

  @Arg(argType.oneOf(['GET', 'POST', 'PUT', 'DELETE']), { optional: true })
  method?: string;

  @Arg(argType.limit(1000))
  limit = 100;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'api_log',
  description: "Calls made to SHM's API, newest first. Needs SHM 3.0.36.",
  input: ApiLogInput,
  output: API_LOG_PAGE,
  backends: ['shm'],
  toolset: 'provisioning',
})
export class ApiLogTool implements ToolHandler<ApiLogInput> {
  constructor(private readonly apiLog: ApiLogService) {}

  handleCall(input: ApiLogInput, call: ToolCall): Promise<ApiLog> {
    return this.apiLog.listCalls(call, input);
  }
}
