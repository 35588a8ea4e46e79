import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { SERVICE_INSPECTION, type ServiceInspection } from '../../domain/tasks/inspection.schema.js';
import { ServiceInspectionService } from '../../domain/tasks/service-inspection.service.js';

class ServiceInspectInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.id, { optional: true })
  user_service_id?: number;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'service_inspect',
  description: "A client's SHM services, each with its next tariff and unfinished tasks.",
  input: ServiceInspectInput,
  output: SERVICE_INSPECTION,
  backends: ['shm'],
  toolset: 'provisioning',
  bots: { client: 'shm_user_id' },
})
export class ServiceInspectTool implements ToolHandler<ServiceInspectInput> {
  constructor(private readonly inspection: ServiceInspectionService) {}

  handleCall(input: ServiceInspectInput, call: ToolCall): Promise<ServiceInspection> {
    return this.inspection.inspectServices(call, input);
  }
}
