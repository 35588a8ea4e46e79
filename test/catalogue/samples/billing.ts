import type { Samples } from '../samples.js';

// SHM returns no usable total for its price list, pay systems and categories, so truncation is undetectable.
export const samples: Samples = {
  client_search: {
    requiredSources: ['GET /admin/user', 'GET /admin/user/accounts'],
    calls: ({ email }) => [{ text: email }],
  },
  client_account_state: { calls: (_, { cases }) => [{ shm_user_id: cases.quotaExhausted.userId }] },
  client_billing_view: {
    calls: ({ userId }) => [{ shm_user_id: userId, days: 90 }],
    mayDiffer: /^paysystems\.(offered|count)$/,
  },
  client_catalog_view: {
    calls: ({ userId }) => [{ shm_user_id: userId, service_id: 2 }],
    mayDiffer: /^(offers|comparable|difference\.onlyInCatalogue)$/,
  },
  billing_ledger: { calls: ({ userId }) => [{ shm_user_id: userId }] },
  autopay_inspect: { calls: ({ userId }) => [{ shm_user_id: userId }] },
  promo_read: {
    requiredSources: ['GET /admin/promo'],
    calls: ({ userId }) => [{ user_id: userId }],
    mayDiffer: /^whitespaceSweepCoversWholeTable$/,
  },
  catalog_read: {
    requiredSources: ['GET /admin/service/order'],
    calls: () => [{}],
    mayDiffer: /^(rows|items)$/,
  },
};
