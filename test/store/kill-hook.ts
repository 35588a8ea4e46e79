/**
 * A module for `node --import` that kills the process just before its `step`th durable operation: a file sync, a
 * rename, or an SQLite commit.
 */
export function createKillHook(step: number) {
  const source = `
    import fs from 'node:fs';
    import { syncBuiltinESMExports } from 'node:module';
    import { StatementSync } from 'node:sqlite';
    const handle = await fs.promises.open(process.execPath);
    const fileHandle = Object.getPrototypeOf(handle);
    await handle.close();
    let remainingSteps = ${step};
    function interceptMethod(owner, name, isStep = () => true) {
      const original = owner[name];
      owner[name] = function (...args) {
        if (isStep(this) && --remainingSteps === 0) process.kill(process.pid, 'SIGKILL');
        return original.apply(this, args);
      };
    }
    interceptMethod(fileHandle, 'sync');
    interceptMethod(fileHandle, 'datasync');
    interceptMethod(fs, 'renameSync');
    interceptMethod(StatementSync.prototype, 'run', (statement) => statement.sourceSQL === 'COMMIT');
    syncBuiltinESMExports();`;
  return `data:text/javascript,${encodeURIComponent(source)}`;
}
