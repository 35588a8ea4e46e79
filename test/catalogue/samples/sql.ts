import type { Samples } from '../samples.js';

export const samples: Samples = {
  sql_query: {
    calls: () => [
      { target: 'mysql', sql: 'SELECT user_id FROM users' },
      { target: 'postgres', sql: 'SELECT id FROM users' },
    ],
    needsDatabase: true,
    brokenElsewhere: 'its one source is a database, which test/sql breaks',
  },
};
