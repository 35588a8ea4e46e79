import type { Samples } from '../samples.js';

const brokenElsewhere =
  'Its list rightly gets shorter; test/features/monitoring/ops-digest.test.ts checks each entry';

export const samples: Samples = {
  business_report: {
    requiredSources: ['GET /admin/config/_shm'],
    calls: () => [{}],
  },
  clients_expiring: { calls: () => [{ days: 10 }] },
  payment_find: {
    requiredSources: ['GET /admin/config/_shm', 'GET /admin/user/pay'],
    calls: () => [{ amount: 199 }, { transaction_id: 'yookassa-none', amount: 199, from: '2020-01-01' }],
  },
  ops_digest: { calls: () => [{}], brokenElsewhere },
  abuse_report: { calls: () => [{}], brokenElsewhere },
};
