import type { PanelUser } from '../../api/panel-user.schema.js';
import type { Reach } from '../access/reach.service.js';
import type { DeviceCheck } from './device-limit.service.js';
import { isOnlyMismatched, isRouteUsable } from './host-routes.js';
import type { WorkerState } from './worker-health.service.js';

const RECENTLY_ONLINE_MS = 5 * 60_000;

export type ConnectionProblem =
  | 'panel_worker_down'
  | 'no_reachable_node'
  | 'no_enabled_host'
  | 'hosts_lead_to_dead_nodes'
  | 'node_outbound_blocked'
  | 'device_limit_reached'
  | 'indeterminate'
  | 'host_address_mismatch';

export interface ConnectionEvidence {
  /** Undefined when it was not read. */
  reach: Reach | undefined;
  worker: WorkerState;
  devices: DeviceCheck;
  /** The nodes whose firewalls close their outbound traffic; undefined when that was not checked. */
  blockedNodeUuids: string[] | undefined;
}

/** Why `user`, in whom `findAccessProblem` finds nothing, cannot connect. */
export function findConnectionProblem(
  user: PanelUser,
  { reach, worker, devices, blockedNodeUuids = [] }: ConnectionEvidence,
): ConnectionProblem | undefined {
  if (worker === 'down') return 'panel_worker_down';
  if (reach) {
    if (reach.live.length === 0) return 'no_reachable_node';
    if (reach.routes.length === 0) return 'no_enabled_host';
    if (!reach.hasHost) return 'hosts_lead_to_dead_nodes';
    const hasUnblockedRoute = reach.routes.some((route) =>
      isRouteUsable({ ...route, nodes: route.nodes.filter(({ uuid }) => !blockedNodeUuids.includes(uuid)) }),
    );
    if (!hasUnblockedRoute) return 'node_outbound_blocked';
  }
  if (devices.state === 'reached') return 'device_limit_reached';
  if (!reach || devices.state === 'unread' || worker === 'unread') return 'indeterminate';
  // A current connection shows that the address is a working relay.
  const isOnline = Date.now() - Date.parse(user.userTraffic.onlineAt ?? '') < RECENTLY_ONLINE_MS;
  return isOnlyMismatched(reach.routes) && !isOnline ? 'host_address_mismatch' : undefined;
}
