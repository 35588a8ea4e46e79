import type { Samples } from '../samples.js';

const brokenElsewhere =
  'test/features/failed-sources.test.ts also checks which verdict each source withholds';

export const samples: Samples = {
  platform_probe: { calls: () => [{}], brokenElsewhere },
  client_resolve: {
    calls: ({ login, panelUsername }) => [
      { query: login },
      { query: panelUsername },
      { query: 'example.com' },
    ],
    brokenElsewhere,
  },
  client_diagnose: {
    calls: ({ login, subscriptionUrl }) => [{ query: login }, { query: subscriptionUrl }],
    brokenElsewhere,
  },
  client_overview: {
    calls: ({ userId, panelUserId }) => [
      { shm_user_id: userId },
      { shm_user_id: userId, remna_user_id: panelUserId },
    ],
    brokenElsewhere,
  },
  client_timeline: {
    calls: ({ userId }) => [{ query: `#${userId}` }],
    brokenElsewhere: 'test/features/account-care checks which sources it names as incomplete',
  },
  provisioning_diagnose: {
    calls: ({ userId, userServiceId }) => [{ shm_user_id: userId, user_service_id: userServiceId }],
    brokenElsewhere,
  },
  sync_audit: { calls: () => [{}], brokenElsewhere },
};
