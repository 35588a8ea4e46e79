import { availableParallelism } from 'node:os';

export default {
  rootDir: import.meta.dirname,
  roots: ['<rootDir>/test'],
  testMatch: ['**/*.test.ts'],
  runtime: '<rootDir>/config/jest/runtime.cjs',
  testEnvironment: '<rootDir>/config/jest/environment.cjs',
  testSequencer: '<rootDir>/config/jest/sequencer.cjs',
  transform: {},
  testTimeout: 60_000,
  // More workers than cores, since tests wait for child processes and for retry and read-back timers.
  maxWorkers: Math.min(2 * availableParallelism(), 8),
  workerIdleMemoryLimit: '2GB',
};
