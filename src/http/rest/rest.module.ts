import { Module } from '@nestjs/common';
import { APP_FILTER } from '@nestjs/core';
import { ExportsModule } from '../../features/exports/exports.module.js';
import { LimitsModule } from '../limits/limits.module.js';
import { MetricsModule } from '../metrics/metrics.module.js';
import { ApprovalsController } from './approvals.controller.js';
import { ExportsController } from './exports.controller.js';
import { JournalController } from './journal.controller.js';
import { OpenApiController } from './openapi.controller.js';
import { ToolsController } from './tools.controller.js';
import { TransportErrorFilter } from './transport-error.filter.js';

@Module({
  imports: [ExportsModule, LimitsModule, MetricsModule],
  controllers: [
    ToolsController,
    ApprovalsController,
    JournalController,
    ExportsController,
    OpenApiController,
  ],
  providers: [{ provide: APP_FILTER, useClass: TransportErrorFilter }],
})
export class RestModule {}
