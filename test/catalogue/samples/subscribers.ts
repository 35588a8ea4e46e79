import type { Samples } from '../samples.js';

export const samples: Samples = {
  device_inventory: { calls: () => [{}] },
  subscription_inspect: { calls: ({ panelUserId }) => [{ user_id: panelUserId }] },
  // These fields count the contents of the result itself.
  subpage_read: { calls: () => [{}], mayDiffer: /^scrubbed|\.bod(y|ies)Read$/ },
  client_reach: { calls: ({ panelUserId }) => [{ user_id: panelUserId }] },
  traffic_stats: {
    calls: ({ panelUserId }, { panel }) => [
      { user_id: panelUserId },
      { squad_uuid: panel.squads.main.uuid, limit: 5 },
      { node_uuid: panel.fleet.nodes[0].uuid, limit: 5 },
    ],
    // A squad's last page has no total, so missing rows are undetectable.
    mayDiffer: /^(totals\.|items$|users$)/,
  },
  connections_inspect: {
    calls: ({ panelUserId }, { panel }) => [
      { user_id: panelUserId },
      { node_uuid: panel.fleet.nodes[0].uuid },
    ],
    mayDiffer: /^job\.(id|waitedMs)$|secondsAgo$/,
  },
  panel_activity: { calls: () => [{}], mayDiffer: /^digest\.window/ },
};
