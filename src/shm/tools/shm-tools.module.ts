import { Module } from '@nestjs/common';
import { ShmModule } from '../shm.module.js';
import { AutopayInspectTool } from './billing/autopay-inspect.tool.js';
import { BillingLedgerTool } from './billing/billing-ledger.tool.js';
import { CatalogReadTool } from './billing/catalog-read.tool.js';
import { ClientAccountStateTool } from './billing/client-account-state.tool.js';
import { ClientBillingViewTool } from './billing/client-billing-view.tool.js';
import { ClientCatalogViewTool } from './billing/client-catalog-view.tool.js';
import { ClientSearchTool } from './billing/client-search.tool.js';
import { PromoReadTool } from './billing/promo-read.tool.js';
import { PromoEditTool } from './edits/promo-edit.tool.js';
import { ServerEditTool } from './edits/server-edit.tool.js';
import { TariffEditTool } from './edits/tariff-edit.tool.js';
import { TemplateEditTool } from './edits/template-edit.tool.js';
import { UserFlagsTool } from './edits/user-flags.tool.js';
import { ServiceGrantDaysTool } from './lifecycle/service-grant-days.tool.js';
import { ServiceLifecycleTool } from './lifecycle/service-lifecycle.tool.js';
import { BillingAdjustTool } from './money/billing-adjust.tool.js';
import { BillingRefundServiceTool } from './money/billing-refund-service.tool.js';
import { PaymentRecordTool } from './money/payment-record.tool.js';
import { ApiLogTool } from './provisioning/api-log.tool.js';
import { ConfigReadTool } from './provisioning/config-read.tool.js';
import { NotifyHistoryTool } from './provisioning/notify-history.tool.js';
import { ServiceInspectTool } from './provisioning/service-inspect.tool.js';
import { SpoolInspectTool } from './provisioning/spool-inspect.tool.js';
import { SpoolQueuesTool } from './provisioning/spool-queues.tool.js';
import { TemplateReadTool } from './provisioning/template-read.tool.js';

@Module({
  imports: [ShmModule],
  providers: [
    ApiLogTool,
    AutopayInspectTool,
    BillingAdjustTool,
    BillingLedgerTool,
    BillingRefundServiceTool,
    CatalogReadTool,
    ClientAccountStateTool,
    ClientBillingViewTool,
    ClientCatalogViewTool,
    ClientSearchTool,
    ConfigReadTool,
    NotifyHistoryTool,
    PaymentRecordTool,
    PromoEditTool,
    PromoReadTool,
    ServerEditTool,
    ServiceGrantDaysTool,
    ServiceInspectTool,
    ServiceLifecycleTool,
    SpoolInspectTool,
    SpoolQueuesTool,
    TariffEditTool,
    TemplateEditTool,
    TemplateReadTool,
    UserFlagsTool,
  ],
})
export class ShmToolsModule {}
