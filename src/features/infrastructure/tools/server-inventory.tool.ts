import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { TRANSPORT_INVENTORY, type TransportInventory } from '../transports/transport-inventory.schema.js';
import { TransportInventoryService } from '../transports/transport-inventory.service.js';

class ServerInventoryInput {
  @Arg(argType.offset)
  offset = 0;
}

@Tool({
  name: 'server_inventory',
  description:
    "SHM's task transports (not VPN nodes) and their gaps: groups with no usable server, full servers, squads the panel lacks.",
  input: ServerInventoryInput,
  output: TRANSPORT_INVENTORY,
  backends: ['shm'],
  toolset: 'provisioning',
})
export class ServerInventoryTool implements ToolHandler<ServerInventoryInput> {
  constructor(private readonly inventory: TransportInventoryService) {}

  handleCall({ offset }: ServerInventoryInput, call: ToolCall): Promise<TransportInventory> {
    return this.inventory.buildInventory(offset, call);
  }
}
