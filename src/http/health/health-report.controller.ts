import { Controller, Get, UseFilters } from '@nestjs/common';
import {
  HealthCheck,
  type HealthCheckResult,
  HealthCheckService,
  type HealthIndicatorResult,
  HealthIndicatorService,
} from '@nestjs/terminus';
import { CallerDirectory } from '../auth/caller-directory.js';
import { HttpCaller } from '../auth/http-caller.decorator.js';
import type { Caller } from '../../toolkit/caller.js';
import { type HealthStatus, DependencyHealth } from './dependency-health.js';
import { FailedCheckFilter } from './failed-check.filter.js';

/** For operators and dashboards. Used as a probe, it would mark every replica unready during one backend's outage. */
@Controller('v1/health')
@UseFilters(FailedCheckFilter)
export class HealthReportController {
  constructor(
    private readonly health: HealthCheckService,
    private readonly indicators: HealthIndicatorService,
    private readonly dependencies: DependencyHealth,
    private readonly directory: CallerDirectory,
  ) {}

  @Get()
  @HealthCheck()
  async getReport(@HttpCaller('rest') { profile }: Caller): Promise<HealthCheckResult> {
    const [backends, store] = await Promise.all([
      this.dependencies.getBackendStatuses(),
      this.dependencies.getStoreStatus(),
    ]);
    const isValid = this.directory.files.every(({ problem }) => !problem);
    const callers = isValid ? { up: true } : { up: false, reason: 'invalid_file' };
    const statuses: [string, HealthStatus][] = [...backends, ['store', store], ['callers', callers]];
    return this.health.check(
      statuses.map(([name, { up, ...details }]) => (): HealthIndicatorResult => {
        const indicator = this.indicators.check(name);
        const visibleDetails = profile === 'human' ? details : {};
        return up ? indicator.up(visibleDetails) : indicator.down(visibleDetails);
      }),
    );
  }
}
