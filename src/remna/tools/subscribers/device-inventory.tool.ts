import { Arg, argType, Tool, type ToolCall, type ToolHandler } from '../../../toolkit/index.js';
import { MAX_TOP_USERS } from '../../api/device.repository.js';
import {
  DEVICE_INVENTORY,
  type DeviceInventory,
  DeviceInventoryService,
} from '../../domain/devices/device-inventory.service.js';

class DeviceInventoryInput {
  @Arg(argType.limit(200))
  limit = 25;

  @Arg(argType.offset)
  offset = 0;

  @Arg(argType.limit(MAX_TOP_USERS))
  top_limit = 10;

  @Arg(argType.boolean)
  include_devices = true;
}

@Tool({
  name: 'device_inventory',
  description: 'Devices (HWID) of all panel users: totals, platforms, who has the most, and the newest.',
  input: DeviceInventoryInput,
  output: DEVICE_INVENTORY,
  backends: ['remna'],
  toolset: 'subscribers',
})
export class DeviceInventoryTool implements ToolHandler<DeviceInventoryInput> {
  constructor(private readonly inventory: DeviceInventoryService) {}

  handleCall(input: DeviceInventoryInput, call: ToolCall): Promise<DeviceInventory> {
    return this.inventory.readInventory(call, input);
  }
}
