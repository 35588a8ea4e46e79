import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface LoopbackServer {
  origin: string;
  close(): Promise<void>;
}

// Longer than any client's idle timeout, so that the client always closes the connection first.
const KEEP_ALIVE_MS = 65_000;

export async function serveOnLoopback(app: RequestListener, latencyMs: number = 0): Promise<LoopbackServer> {
  const delayed: RequestListener = (request, response) =>
    void setTimeout(app, latencyMs, request, response).unref();
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, latencyMs > 0 ? delayed : app);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
