const { pathToFileURL } = require('node:url');
const { default: Runtime } = require('jest-runtime');
const { TEST_FILE_PARAMETER } = require('./module-hooks.cjs');

let testFileCount = 0;

/** Loads modules with Node's own loader, whose cache lasts as long as the worker. `jest.mock` has no effect. */
module.exports = class NativeModuleRuntime extends Runtime {
  /** Loads jest-circus, which must start with new state for each test file. */
  requireInternalModule(path) {
    delete require.cache[path];
    return require(path);
  }

  unstable_shouldLoadAsEsm() {
    return true;
  }

  unstable_importModule(path) {
    globalThis.jest = this.requireModuleOrMock(path, '@jest/globals').jest;
    return import(`${pathToFileURL(path).href}?${TEST_FILE_PARAMETER}=${++testFileCount}`);
  }

  /** The inherited method would replace `process.getBuiltinModule` of the worker itself. */
  installGetBuiltinModule() {}
};
