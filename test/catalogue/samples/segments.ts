import type { Samples } from '../samples.js';

export const samples: Samples = {
  segment_create: {
    calls: ({ userId }, { panel }) => [
      { filter: { shm_user_ids: [userId] } },
      { filter: { service_status: ['ACTIVE'], squad: panel.squads.main.name } },
      {
        filter: {
          used_node: panel.fleet.nodes[0].name,
          used_from: new Date(Date.now() - 7 * 86_400_000).toISOString(),
        },
      },
    ],
    brokenElsewhere: 'Every source is required; test/features/segments checks that a failure saves nothing',
  },
  segment_read: { calls: () => [{}] },
  report_export: {
    calls: () => [{ dataset: 'payments' }],
    brokenElsewhere: 'Every source is required; test/features/exports checks that a failure leaves no file',
  },
};
