import { once } from 'node:events';
import { connect } from 'node:net';

const CONNECT_TIMEOUT_MS = 1500;

export async function isPortOpen(host: string, port: number): Promise<boolean> {
  const socket = connect({ host, port });
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) });
    return true;
  } catch {
    return false;
  } finally {
    socket.destroy();
  }
}
