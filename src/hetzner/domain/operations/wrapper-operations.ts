import type { ToolSpec } from '../../../toolkit/tool-spec.js';
import { getOperation } from '../../api/operations/operations.js';

export const POWER_OPS = ['poweron', 'poweroff', 'reboot', 'shutdown', 'reset'];

/** The operations that each wrapper performs, without auxiliary lookups such as resolving a name. */
export const WRAPPER_OPERATIONS = {
  hcloud_list_servers: ['list_servers_raw'],
  hcloud_get_server: ['get_server_raw'],
  hcloud_get_server_metrics: ['get_server_metrics_raw'],
  hcloud_wait_action: ['get_action'],
  hcloud_server_power: POWER_OPS.map((op) => `server_${op}_action`),
  hcloud_server_rebuild: ['server_rebuild_action'],
  hcloud_server_change_type: ['server_change_type_action'],
  hcloud_server_snapshot: ['server_create_image_action'],
  hcloud_server_backup: ['server_enable_backup_action', 'server_disable_backup_action'],
  hcloud_server_rescue: ['server_enable_rescue_action', 'server_disable_rescue_action'],
  hcloud_apply_firewall_to_server: ['firewall_apply_to_resources_action'],
} satisfies Record<string, string[]>;

/** The named tool and the wrappers of `operation`. A deny list that matches any of them denies it. */
export function listToolAliases(operation: string): string[] {
  const wrappers = Object.entries(WRAPPER_OPERATIONS).filter(([, names]) => names.includes(operation));
  return [getOperation(operation).tool, ...wrappers.map(([wrapper]) => wrapper)];
}

export function declareWrapper(
  name: keyof typeof WRAPPER_OPERATIONS,
): Pick<ToolSpec, 'name' | 'operationAliases'> {
  return { name, operationAliases: WRAPPER_OPERATIONS[name].map(listToolAliases) };
}
