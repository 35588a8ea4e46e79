import { Logger } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter, type NestExpressApplication } from '@nestjs/platform-express';
import { CallerDirectory } from '../http/auth/caller-directory.js';
import { RequestDrainer } from '../http/health/request-drainer.js';
import { HttpModule } from '../http/http.module.js';
import { BackgroundTasks } from '../jobs/schedules/background-tasks.js';
import { RedactingLogger } from '../redaction/redacting-logger.js';
import { SettingsError } from '../settings/settings-error.js';
import type { Settings } from '../settings/settings.js';
import { createProcessCaller } from '../toolkit/caller.js';
import { ToolListing } from '../toolkit/tool-listing.js';
import { limitServerHeapGrowth } from './heap.js';
import { type LaunchOptions, waitForStopSignal, withSettings } from './launch.js';

/** Idle timeouts towards a backend: 60 s in ingress-nginx and AWS ALB, 90 s in Traefik, 600 s in Google Cloud. */
const KEEP_ALIVE_MS = 620_000;
const REQUEST_TIMEOUT_MS = 60_000;
const LOOPBACK_HOSTS = new Set(['127.0.0.1', 'localhost', '::1']);

export async function startHttpServer(settings: Settings): Promise<NestExpressApplication> {
  const { HQ_MCP_HTTP_TOKENS: tokens, HQ_MCP_HTTP_HOST: host, HQ_MCP_HTTP_PORT: port } = settings.values;
  if (tokens.length === 0 && !settings.values.HQ_MCP_CALLERS_FILE)
    throw SettingsError.createForVariable(
      'HQ_MCP_HTTP_TOKENS',
      'missing; expected label:token, with a token of 24 characters or more, or else HQ_MCP_CALLERS_FILE',
    );

  const app = await NestFactory.create<NestExpressApplication>(
    HttpModule.forRoot(settings),
    new ExpressAdapter(),
    {
      logger: new RedactingLogger(settings),
      bodyParser: false,
      abortOnError: false,
      forceCloseConnections: true,
    },
  );
  app.disable('x-powered-by').disable('etag');
  // Must exceed a proxy's idle timeout, or the proxy would reuse a connection that the server is closing.
  app.getHttpServer().keepAliveTimeout = KEEP_ALIVE_MS;
  app.getHttpServer().requestTimeout = REQUEST_TIMEOUT_MS;
  await app.listen(port, host).catch((error: NodeJS.ErrnoException) => {
    if (!error.syscall) throw error;
    throw SettingsError.createForVariable(
      'HQ_MCP_HTTP_HOST, HQ_MCP_HTTP_PORT',
      `cannot listen on ${host}:${port} (${error.code}); expected a free local address`,
    );
  });
  if (!LOOPBACK_HOSTS.has(host))
    Logger.warn(`Listening on ${host} without TLS; put a TLS proxy in front of it`);
  return app;
}

export function serveHttp(options: LaunchOptions): Promise<void> {
  return withSettings(options, async (settings) => {
    const stopSignal = waitForStopSignal();
    const app = await startHttpServer(settings);
    limitServerHeapGrowth();
    const caller = createProcessCaller(settings, 'rest');
    Logger.log(
      `hq-mcp http ready: url=${await app.getUrl()} mode=${caller.mode} profile=${caller.profile} ` +
        `tools=${app.get(ToolListing).listTools(caller).length} backends=${settings.backends.join(',')} clients=${app.get(CallerDirectory).names.join(',')}`,
    );

    const tasks = app.get(BackgroundTasks);
    tasks.startTasks('http');
    await stopSignal;
    await Promise.all([tasks.stopTasks(), app.get(RequestDrainer).drainRequests()]);
    await app.close();
  });
}
