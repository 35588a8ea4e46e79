import { Module } from '@nestjs/common';
import { Registry } from 'prom-client';
import { MonitoringModule } from '../../features/monitoring/monitoring.module.js';
import { AuthModule } from '../auth/auth.module.js';
import { HealthModule } from '../health/health.module.js';
import { CallMetrics } from './call-metrics.js';
import { IncidentMetrics } from './incident-metrics.js';
import { MetricsController } from './metrics.controller.js';
import { StateMetrics } from './state-metrics.js';
import { UpstreamMetrics } from './upstream-metrics.js';

@Module({
  imports: [AuthModule, HealthModule, MonitoringModule],
  controllers: [MetricsController],
  providers: [
    { provide: Registry, useFactory: () => new Registry() },
    CallMetrics,
    IncidentMetrics,
    StateMetrics,
    UpstreamMetrics,
  ],
  exports: [CallMetrics],
})
export class MetricsModule {}
