import { Module } from '@nestjs/common';
import { TerminusModule } from '@nestjs/terminus';
import { AuthModule } from '../auth/auth.module.js';
import { HetznerModule } from '../../hetzner/hetzner.module.js';
import { RemnaModule } from '../../remna/remna.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { DependencyHealth } from './dependency-health.js';
import { RequestDrainer } from './request-drainer.js';
import { ProbesController } from './probes.controller.js';
import { HealthReportController } from './health-report.controller.js';

@Module({
  imports: [TerminusModule.forRoot({ logger: false }), AuthModule, ShmModule, RemnaModule, HetznerModule],
  controllers: [ProbesController, HealthReportController],
  providers: [DependencyHealth, RequestDrainer],
  exports: [DependencyHealth],
})
export class HealthModule {}
