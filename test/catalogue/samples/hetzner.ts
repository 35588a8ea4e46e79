import type { Samples } from '../samples.js';

export const samples: Samples = {
  hcloud_list_servers: {
    requiredSources: ['GET /servers'],
    calls: () => [{ name_contains: 'vpn' }],
  },
  hcloud_get_server: {
    requiredSources: ['GET /servers', 'GET /servers/:id'],
    calls: (_, { hetzner: { cases } }) => [
      { id: cases.byPrimaryIp.server.id },
      { name: cases.serverOff.server.name },
    ],
  },
  hcloud_get_server_metrics: {
    requiredSources: ['GET /servers', 'GET /servers/:id/metrics'],
    calls: () => [
      {
        name: 'old-staging',
        type: 'cpu',
        start: new Date(Date.now() - 3_600_000).toISOString(),
        end: new Date().toISOString(),
      },
    ],
  },
  hcloud_wait_action: {
    requiredSources: ['GET /actions/:id'],
    calls: (_, { hetzner: { actions } }) => {
      const { id } = actions.startAction('start_server', []);
      actions.finishAll();
      return [{ id }];
    },
  },
  hcloud_find_operation: { calls: () => [{ query: 'create load balancer', limit: 10 }] },
  hcloud_raw_request: {
    requiredSources: ['GET /volumes'],
    calls: () => [{ method: 'GET', path: '/volumes' }],
  },
};
