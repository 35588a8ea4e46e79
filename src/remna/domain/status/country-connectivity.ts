import type { PanelNode } from '../../api/node.schema.js';
import {
  hasListedUsableRoute,
  type HostRoute,
  isOnlyMismatched,
  isRouteUsable,
  selectNodeRoutes,
} from '../connectivity/host-routes.js';
import type { WorkerState } from '../connectivity/worker-health.service.js';
import { isNodeLive } from '../nodes/node-rules.js';
import type { CountryStatus } from './server-status.schema.js';

export interface FleetConnectivity {
  /** Undefined when the hosts were not read. */
  routes: HostRoute[] | undefined;
  worker: WorkerState;
}

/** Corrects `country`, which is computed from the state of `nodes` alone, by whether customers can reach them. */
export function applyConnectivity(
  country: CountryStatus,
  nodes: PanelNode[],
  { routes, worker }: FleetConnectivity,
): CountryStatus {
  const addReason = (status: CountryStatus['status'], reason: string): CountryStatus => ({
    ...country,
    status,
    reasons: [...(country.reasons ?? []), reason],
  });
  if (worker === 'down') return addReason('unknown', 'panel_worker_down');
  if (country.status === 'down') return country;
  if (!routes) return { ...country, status: 'unknown', reasons: null };

  // A node or a country without any host may be the exit of a relay, and is classified by its state alone.
  const liveNodes = nodes.filter(isNodeLive);
  const liveRoutes = liveNodes.map((node) => selectNodeRoutes(routes, node));
  const hasHosts = nodes.some((node) => selectNodeRoutes(routes, node).length > 0);
  if (!hasListedUsableRoute(routes) || (hasHosts && !liveRoutes.flat().some(isRouteUsable)))
    return addReason('down', 'no_enabled_host');
  if (liveRoutes.some((nodeRoutes) => nodeRoutes.length > 0 && !nodeRoutes.some(isRouteUsable)))
    return addReason('degraded', 'no_enabled_host');
  if (isOnlyMismatched(liveRoutes.flat()) && liveNodes.every(({ usersOnline }) => usersOnline === 0))
    return addReason('unknown', 'host_address_mismatch');
  return worker === 'unread' && country.status === 'ok'
    ? { ...country, status: 'unknown', reasons: null }
    : country;
}
