import { Arg, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { COUNTRY_CODE } from '../../domain/status/fleet-snapshot.service.js';
import { SERVER_STATUS, type ServerStatus } from '../../domain/status/server-status.schema.js';
import { ServerStatusService } from '../../domain/status/server-status.service.js';

class ServerStatusInput {
  @Arg(COUNTRY_CODE, { optional: true })
  country?: string;
}

@Tool({
  name: 'server_status',
  description:
    'Which countries are up, degraded or down, and the server names that customers see in each app. Safe to tell a customer.',
  input: ServerStatusInput,
  output: SERVER_STATUS,
  backends: ['remna'],
  toolset: 'fleet',
  bots: 'concerns-no-customer',
})
export class ServerStatusTool implements ToolHandler<ServerStatusInput> {
  constructor(private readonly status: ServerStatusService) {}

  handleCall({ country }: ServerStatusInput, call: ToolCall): Promise<ServerStatus> {
    return this.status.readStatus(call, country?.toUpperCase(), call.caller.profile);
  }
}
