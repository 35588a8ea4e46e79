import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createStateDirectory } from '../store/storage.js';
import { registerCleanup } from './hq.js';
import { waitUntil } from './wait-until.js';

export async function listenOnLoopback() {
  const server = registerCleanup(createServer((socket) => socket.on('error', () => {}).end()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, port: (server.address() as any).port };
}

/** `tcp` is the module's configuration. */
export async function startRealExporter(tcp: object) {
  const configPath = join(createStateDirectory().HQ_MCP_STATE_DIR, 'blackbox.yml');
  writeFileSync(configPath, JSON.stringify({ modules: { tcp_connect: { prober: 'tcp', tcp } } }));
  const { server, port } = await listenOnLoopback();
  await once(server.close(), 'close');
  const options = [`--config.file=${configPath}`, `--web.listen-address=127.0.0.1:${port}`];
  const child = spawn(process.env.HQ_TEST_BLACKBOX_EXPORTER!, options, { stdio: 'ignore' });
  registerCleanup({ close: () => child.kill() });
  await waitUntil(() =>
    fetch(`http://127.0.0.1:${port}/-/healthy`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  return `127.0.0.1:${port}`;
}

export const testWithExporter = process.env.HQ_TEST_BLACKBOX_EXPORTER ? test : test.skip;
