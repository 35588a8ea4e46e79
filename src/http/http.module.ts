import {
  type DynamicModule,
  type MiddlewareConsumer,
  Module,
  type NestModule,
  RequestMethod,
} from '@nestjs/common';
import { AuthModule } from './auth/auth.module.js';
import { BearerMiddleware } from './auth/bearer.middleware.js';
import { METADATA_ROUTES } from './auth/protected-resource.controller.js';
import { CONSOLE_ROUTES, ConsoleModule } from '../console/console.module.js';
import { CoreModule } from '../core.module.js';
import { HealthModule } from './health/health.module.js';
import { PROBE_ROUTES } from './health/probes.controller.js';
import { LimitsModule } from './limits/limits.module.js';
import { McpLimitsMiddleware } from './limits/mcp-limits.middleware.js';
import { readBody } from './limits/read-body.middleware.js';
import { createRouteLimit } from './limits/route-limits.middleware.js';
import { McpHttpModule } from './mcp/mcp-http.module.js';
import { MetricsModule } from './metrics/metrics.module.js';
import { RestModule } from './rest/rest.module.js';
import { PANEL_WEBHOOK_ROUTE } from './webhooks/panel-webhook.controller.js';
import { WebhooksModule } from './webhooks/webhooks.module.js';
import type { Settings } from '../settings/settings.js';

/** The only routes that need no token. */
const PUBLIC_ROUTES = [...PROBE_ROUTES, ...METADATA_ROUTES, ...CONSOLE_ROUTES, PANEL_WEBHOOK_ROUTE];

@Module({ imports: [RestModule, AuthModule, HealthModule, LimitsModule, MetricsModule, WebhooksModule] })
export class HttpModule implements NestModule {
  static forRoot(settings: Settings): DynamicModule {
    const { HQ_MCP_PROFILE, HQ_MCP_IMAGE_REVISION } = settings.values;
    const isRestOnly = HQ_MCP_PROFILE === 'bot' && HQ_MCP_IMAGE_REVISION !== undefined;
    return {
      module: HttpModule,
      imports: [CoreModule.forRoot(settings), ...(isRestOnly ? [] : [McpHttpModule, ConsoleModule])],
    };
  }

  configure(consumer: MiddlewareConsumer): void {
    consumer
      .apply(BearerMiddleware, readBody)
      .exclude(...PUBLIC_ROUTES)
      .forRoutes('{*path}');
    consumer.apply(McpLimitsMiddleware).forRoutes({ path: 'mcp', method: RequestMethod.POST });
    consumer
      .apply(createRouteLimit('listing'))
      .forRoutes({ path: 'v1/tools', method: RequestMethod.GET }, 'v1/openapi.json');
    consumer.apply(createRouteLimit('approval')).forRoutes('v1/approvals');
    consumer.apply(createRouteLimit('console')).forRoutes('v1/console');
    consumer.apply(createRouteLimit('journal')).forRoutes('v1/journal');
    consumer.apply(createRouteLimit('download')).forRoutes('v1/exports');
  }
}
