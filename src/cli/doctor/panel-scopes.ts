import type { INestApplicationContext } from '@nestjs/common';
import { sortBy, uniqBy } from 'es-toolkit';
import * as z from 'zod';
import { WriterRegistry } from '../../plan/writer-registry.js';
import { getRequiredScope, listPanelRoutes } from '../../remna/api/panel-route.js';
import { ToolAccess } from '../../toolkit/tool-access.js';
import type { Operation, Route } from '../../upstream/route.js';

export interface PanelScope {
  scope: string;
  tools: string[];
}

export interface PanelReadScope extends PanelScope {
  /** The panel checks scopes before anything else, so a 400 or a 404 from this route proves the scope too. */
  probeRoute: Route<unknown>;
}

/** Tools declare their writes but not their reads, so a test compares this with the requests that they send. */
const TOOLS_BY_READ_SCOPE: Record<string, string> = {
  'users:read': `abuse_report bulk_ops client_diagnose client_edit client_message client_overview
    client_reach client_resolve client_timeline connections_inspect ops_digest outage_compensate
    platform_probe provisioning_diagnose provisioning_repair segment_create storage_edit
    subscription_inspect subscription_ops subscription_reissue sync_audit sync_repair torrent_reports
    traffic_stats`,
  'system:read': `client_diagnose infra_map node_diagnose ops_digest outage_compensate
    panel_activity platform_probe segment_create server_status subscription_inspect traffic_stats`,
  'nodes:read': `abuse_report client_diagnose client_reach connections_inspect country_health
    host_cleanup host_edit infra_costs infra_map node_config_audit node_diagnose
    node_integrations_read node_maintenance node_manage node_provision node_replace node_retire
    ops_digest outage_compensate panel_sync segment_create server_status shared_lists_read
    squads_read torrent_reports traffic_stats`,
  'hosts:read': `client_diagnose client_reach connections_inspect country_health host_cleanup
    host_edit infra_map node_diagnose node_maintenance node_provision node_replace node_retire
    ops_digest server_status`,
  'hwid-user-devices:read': `abuse_report client_diagnose client_overview client_timeline
    device_inventory subscription_inspect subscription_ops`,
  'bandwidth-stats:read': `abuse_report client_timeline country_health node_diagnose ops_digest
    outage_compensate platform_probe segment_create server_status traffic_stats`,
  'connections:read': `connections_inspect node_geocheck`,
  'internal-squads:read': `bulk_ops host_cleanup infra_map segment_create server_inventory
    server_status squads_read`,
  'external-squads:read': `client_diagnose segment_create squads_read`,
  'subscription-settings:read': `client_diagnose`,
  'config-profiles:read': `host_cleanup host_edit infra_map node_config_audit node_manage`,
  'node-plugins:read': `abuse_report node_config_audit panel_sync platform_probe shared_lists_read
    torrent_reports`,
  'node-integrations:read': `node_integrations_read node_manage platform_probe`,
  'infra-billing:read': `infra_costs ops_digest`,
  'subscription-page-configs:read': `subpage_read`,
  'subscription-request-history:read': `panel_activity`,
  'snippets:read': `subpage_read`,
};

/** The scopes of the declared read routes. */
export function listReadScopes(): PanelReadScope[] {
  const routes = listPanelRoutes().filter(({ endpoint }) => endpoint.startsWith('GET '));
  // The cheapest probe is a lookup of an id that does not exist. The shortest paths exist in every version.
  const candidates = sortBy(routes, [
    ({ endpoint }): number => (endpoint.includes('{') ? 0 : 1),
    ({ endpoint }): number => endpoint.length,
  ]);
  return uniqBy(candidates, getRequiredScope)
    .map((route) => ({
      scope: getRequiredScope(route),
      tools: TOOLS_BY_READ_SCOPE[getRequiredScope(route)]?.split(/\s+/) ?? [],
      probeRoute: { ...route, responseSchema: z.unknown() },
    }))
    .toSorted(compareScopes);
}

/** The scopes of the declared write routes, each with the tools that declare one of those routes in `writes`. */
export function listWriteScopes(app: INestApplicationContext): PanelScope[] {
  const toolNames = app
    .get(ToolAccess)
    .all.map(({ name }) => name)
    .toSorted();
  const writers = app.get(WriterRegistry);
  const routes = listPanelRoutes().filter(({ effect }) => effect !== 'reads');
  return [...Map.groupBy<string, Operation>(routes, getRequiredScope)]
    .map(([scope, scopeRoutes]) => ({
      scope,
      tools: toolNames.filter((name) =>
        writers.findWriter(name)?.writes.some((route) => scopeRoutes.includes(route)),
      ),
    }))
    .toSorted(compareScopes);
}

function compareScopes(left: PanelScope, right: PanelScope): number {
  return left.scope.localeCompare(right.scope);
}
