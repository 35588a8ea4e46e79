import type { Samples } from '../samples.js';

const brokenElsewhere = 'test/shm/provisioning.test.ts breaks it on a version that has the route';

export const samples: Samples = {
  // The value is free-form JSON, so a renamed field is undetectable.
  config_read: {
    requiredSources: ['GET /admin/config/telegram'],
    calls: () => [{ name: 'telegram' }],
    mayDiffer: /^value\.new_/,
  },
  template_read: {
    requiredSources: ['GET /admin/template'],
    calls: () => [{}, { id: 'notify_admin' }],
  },
  service_inspect: {
    requiredSources: ['GET /admin/user/service'],
    calls: ({ userId, userServiceId }) => [{ shm_user_id: userId, user_service_id: userServiceId }],
  },
  spool_inspect: { calls: ({ userId }) => [{}, { shm_user_id: userId }] },
  notify_history: {
    requiredSources: ['GET /admin/server/group', 'GET /admin/spool/history'],
    calls: ({ userId }) => [{}, { shm_user_id: userId }],
  },
  server_inventory: { calls: () => [{}] },
  spool_queues: { calls: () => [{}], shm3: true, brokenElsewhere },
  api_log: { calls: () => [{}], shm3: true, brokenElsewhere },
};
