const { ModernFakeTimers } = require('@jest/fake-timers');
const { ModuleMocker } = require('jest-mock');

/** Runs tests in the worker's own realm instead of a new VM context, so that test files can share loaded modules. */
module.exports = class WorkerRealmEnvironment {
  global = globalThis;
  moduleMocker = new ModuleMocker(globalThis);
  // oxlint-disable-next-line typescript/unbound-method -- Only assigned back.
  #originals = { console, env: process.env, exit: process.exit, prepareStackTrace: Error.prepareStackTrace };

  constructor({ projectConfig }) {
    Object.assign(globalThis, projectConfig.globals);
    // As in Jest's own environment, each test file has a copy. It is also faster to read than the real one.
    process.env = { ...process.env };
    this.fakeTimersModern = new ModernFakeTimers({ config: projectConfig, global: globalThis });
  }

  /** Jest has just installed its stack formatter, which does not know the source maps that Node holds. */
  setup() {
    Error.prepareStackTrace = this.#originals.prepareStackTrace;
  }

  teardown() {
    this.fakeTimersModern.dispose();
    globalThis.console = this.#originals.console;
    process.env = this.#originals.env;
    process.exit = this.#originals.exit;
    // jest-circus keeps the tests and event handlers of the current file in these.
    for (const symbol of Object.getOwnPropertySymbols(globalThis))
      if (['JEST_STATE_SYMBOL', 'EVENT_HANDLERS'].includes(symbol.description)) delete globalThis[symbol];
  }

  getVmContext() {
    return null;
  }
};
