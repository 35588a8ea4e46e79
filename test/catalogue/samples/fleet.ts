import type { Samples } from '../samples.js';

const FAST_RETRIES = { HTTP_MAX_RETRY_DELAY_MS: '5' };

export const samples: Samples = {
  torrent_reports: { calls: ({ panelUserId }) => [{ user_id: panelUserId }] },
  infra_map: { calls: () => [{}, { format: 'mermaid' }] },
  infra_costs: { calls: () => [{}], env: FAST_RETRIES, mayDiffer: /\.projected\w+$/ },
  node_diagnose: {
    requiredSources: ['GET /api/nodes'],
    calls: () => [{ node: 'TR-1' }, { node: 'DE-1' }],
    env: FAST_RETRIES,
  },
  country_health: { calls: () => [{}] },
  server_status: { calls: () => [{}] },
  squads_read: { calls: () => [{}] },
  node_config_audit: { calls: () => [{}], mayDiffer: /\.compared$/ },
  node_integrations_read: { calls: () => [{}], mayDiffer: /\.read$/ },
  shared_lists_read: {
    // Filtered by name: without the plugins, the full listing omits the missing lists and reports `complete: false`.
    calls: () => [{ name: 'office' }],
    mayDiffer: /(\.read|detailRead|nodesRead|nodeCoverageComplete)$/,
  },
  node_geocheck: {
    requiredSources: ['GET /api/connections/geocheck/:id', 'POST /api/connections/geocheck/:id'],
    calls: (_, { panel }) => [
      { action: 'start', node_uuid: panel.fleet.nodes[0].uuid },
      { action: 'result', job_id: '999999' },
    ],
    mayDiffer: /job_id$/,
  },
};
