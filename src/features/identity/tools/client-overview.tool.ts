import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { ClientOverviewReader } from '../overview/client-overview-reader.js';
import { CLIENT_OVERVIEW, type ClientOverview } from '../overview/client-overview.schema.js';

class ClientOverviewInput {
  @Arg(argType.id)
  shm_user_id!: number;

  @Arg(argType.id, {
    optional: true,
    description: 'A panel account to list before the linked ones',
  })
  remna_user_id?: number;

  @Arg(argType.limit(100))
  limit = 20;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'client_overview',
  description:
    'One client in both systems: balance, services, payments, charges, and every panel account with its devices and traffic.',
  input: ClientOverviewInput,
  output: CLIENT_OVERVIEW,
  backends: ['shm'],
  toolset: 'support',
  bots: { client: 'shm_user_id', panelUser: 'remna_user_id' },
})
export class ClientOverviewTool implements ToolHandler<ClientOverviewInput> {
  constructor(private readonly reader: ClientOverviewReader) {}

  handleCall(
    { shm_user_id, remna_user_id, limit, offset }: ClientOverviewInput,
    call: ToolCall,
  ): Promise<ClientOverview> {
    return this.reader.readOverview(call, {
      userId: shm_user_id,
      panelUserId: remna_user_id,
      pageRequest: { limit, offset },
    });
  }
}
