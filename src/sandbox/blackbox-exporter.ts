import { type LoopbackServer, serveOnLoopback } from './loopback-server.js';

export interface BlackboxExporterSimulator extends LoopbackServer {
  /** Every other `host:port` is reported as reached. */
  unreachableTargets: Set<string>;
  /** Oldest first. */
  probedTargets: string[];
}

/** Serves blackbox_exporter's `/probe` with the module `tcp_connect`. It connects to no target. */
export async function startBlackboxExporter(): Promise<BlackboxExporterSimulator> {
  const unreachableTargets = new Set<string>();
  const probedTargets: string[] = [];
  const server = await serveOnLoopback((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '/', 'http://localhost');
    const [moduleName, target] = [searchParams.get('module'), searchParams.get('target')];
    const sendText = (status: number, text: string): void =>
      void response.writeHead(status, { 'content-type': 'text/plain; charset=utf-8' }).end(`${text}\n`);
    if (pathname !== '/probe') return sendText(404, '404 page not found');
    if (moduleName !== 'tcp_connect') return sendText(400, `Unknown module "${moduleName}"`);
    if (!target) return sendText(400, 'Target parameter is missing');
    probedTargets.push(target);
    sendText(200, `# TYPE probe_success gauge\nprobe_success ${Number(!unreachableTargets.has(target))}`);
  });
  return { ...server, unreachableTargets, probedTargets };
}
