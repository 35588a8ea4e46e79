import {
  Arg,
  argType,
  requireExactlyOne,
  Tool,
  type ToolCall,
  type ToolHandler,
} from '../../../toolkit/index.js';
import {
  CONNECTION_REPORT,
  type NodeConnections,
  type UserConnections,
} from '../../domain/connections/connection.schema.js';
import { ConnectionService } from '../../domain/connections/connection.service.js';

class ConnectionsInspectInput {
  @Arg(argType.id, { optional: true, description: 'Panel id' })
  user_id?: number;

  @Arg(argType.uuid, { optional: true })
  node_uuid?: string;

  @Arg(argType.limit(500))
  limit = 50;

  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'connections_inspect',
  description: 'Polls the nodes for the current connections of one panel account, or of one node.',
  input: ConnectionsInspectInput,
  output: CONNECTION_REPORT,
  backends: ['remna'],
  toolset: 'subscribers',
  bots: { panelUser: 'user_id', refuses: ['node_uuid'] },
})
export class ConnectionsInspectTool implements ToolHandler<ConnectionsInspectInput> {
  constructor(private readonly connections: ConnectionService) {}

  handleCall(input: ConnectionsInspectInput, call: ToolCall): Promise<UserConnections | NodeConnections> {
    requireExactlyOne(input, 'user_id', 'node_uuid');
    const { user_id, node_uuid = '', limit, offset } = input;
    return user_id
      ? this.connections.readUserConnections(call, user_id, call.caller)
      : this.connections.readNodeConnections(call, node_uuid, { limit, offset }, call.caller);
  }
}
