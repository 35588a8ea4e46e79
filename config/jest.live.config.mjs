import base from '../jest.config.mjs';

export default {
  ...base,
  roots: ['<rootDir>/test/scenarios'],
  globals: { HQ_LIVE: true },
  // SHM's worker takes up to 20 seconds to notice a task.
  testTimeout: 180_000,
  // The scenarios share one installation, and some of them count everything in it.
  maxWorkers: 1,
};
