import { Controller, Get, UseFilters } from '@nestjs/common';
import {
  HealthCheck,
  type HealthCheckResult,
  HealthCheckService,
  HealthIndicatorService,
} from '@nestjs/terminus';
import { VERSION } from '../../settings/package-info.js';
import { Settings } from '../../settings/settings.js';
import { createProcessCaller } from '../../toolkit/caller.js';
import { ToolListing } from '../../toolkit/tool-listing.js';
import { RequestDrainer } from './request-drainer.js';
import { FailedCheckFilter } from './failed-check.filter.js';

/** The routes that need no token. */
export const PROBE_ROUTES = ['livez', 'readyz', 'healthz'];

/** No probe contacts a backend or the store: their outage must not restart every replica or mark it unready. */
@Controller()
@UseFilters(FailedCheckFilter)
export class ProbesController {
  constructor(
    private readonly health: HealthCheckService,
    private readonly indicators: HealthIndicatorService,
    private readonly drainer: RequestDrainer,
    private readonly settings: Settings,
    private readonly listing: ToolListing,
  ) {}

  @Get('livez')
  @HealthCheck()
  checkLiveness(): Promise<HealthCheckResult> {
    return this.health.check([]);
  }

  @Get('readyz')
  @HealthCheck()
  checkReadiness(): Promise<HealthCheckResult> {
    const serving = this.indicators.check('serving');
    return this.health.check([() => (this.drainer.isDraining ? serving.down('draining') : serving.up())]);
  }

  @Get('healthz')
  @HealthCheck()
  async getServiceInfo(): Promise<object> {
    const { status } = await this.health.check([]);
    const caller = createProcessCaller(this.settings, 'rest');
    return {
      ok: status === 'ok',
      service: 'hq-mcp-http',
      version: VERSION,
      profile: caller.profile,
      mode: caller.mode,
      tools: this.listing.listTools(caller).length,
      imageRevision: this.settings.values.HQ_MCP_IMAGE_REVISION ?? null,
      deploymentConfigRevision: this.settings.values.HQ_MCP_DEPLOYMENT_CONFIG_REVISION ?? null,
    };
  }
}
