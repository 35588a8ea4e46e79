// Preloaded into the product, with --expose-gc.
import { serveIpcRequests } from './ipc-server.mjs';

serveIpcRequests({
  memory() {
    globalThis.gc();
    return process.memoryUsage();
  },
});
