import { Module } from '@nestjs/common';
import { RemnaModule } from '../../remna/remna.module.js';
import { ShmModule } from '../../shm/shm.module.js';
import { BusinessReportService } from './business/business-report.service.js';
import { NodeEconomicsService } from './business/node-economics.service.js';
import { ExpiryForecastService } from './expiring/expiry-forecast.service.js';
import { PaymentSearchService } from './payments/payment-search.service.js';
import { BusinessReportTool } from './tools/business-report.tool.js';
import { ClientsExpiringTool } from './tools/clients-expiring.tool.js';
import { PaymentFindTool } from './tools/payment-find.tool.js';

@Module({
  imports: [ShmModule, RemnaModule],
  providers: [
    BusinessReportService,
    NodeEconomicsService,
    ExpiryForecastService,
    PaymentSearchService,
    BusinessReportTool,
    ClientsExpiringTool,
    PaymentFindTool,
  ],
  exports: [ExpiryForecastService],
})
export class ReportsModule {}
