import { Module } from '@nestjs/common';
import { AccountRepository } from './api/account.repository.js';
import { ApiLogRepository } from './api/api-log.repository.js';
import { BonusRepository } from './api/bonus.repository.js';
import { BroadcastRepository } from './api/broadcast.repository.js';
import { ClientScopedApi } from './api/client-scoped-api.js';
import { ClientRepository } from './api/client.repository.js';
import { ConfigRepository } from './api/config.repository.js';
import { EventRepository } from './api/event.repository.js';
import { ForecastRepository } from './api/forecast.repository.js';
import { PayMethodRepository } from './api/pay-method.repository.js';
import { PaymentRepository } from './api/payment.repository.js';
import { PromoEditRepository } from './api/promo-edit.repository.js';
import { PromoRepository } from './api/promo.repository.js';
import { ServerRepository } from './api/server.repository.js';
import { ServiceRepository } from './api/service.repository.js';
import { ShmClient } from './api/shm.client.js';
import { SignInRepository } from './api/sign-in.repository.js';
import { StorageRepository } from './api/storage.repository.js';
import { TariffEditRepository } from './api/tariff-edit.repository.js';
import { TariffRepository } from './api/tariff.repository.js';
import { TaskRepository } from './api/task.repository.js';
import { TemplateRepository } from './api/template.repository.js';
import { TransactionRepository } from './api/transaction.repository.js';
import { WithdrawalRepository } from './api/withdrawal.repository.js';
import { ApiLogService } from './domain/api-log/api-log.service.js';
import { AutopayService } from './domain/autopay/autopay.service.js';
import { ActivationForecastService } from './domain/billing/activation-forecast.service.js';
import { BillingContextService } from './domain/billing/billing-context.service.js';
import { BillingSnapshotService } from './domain/billing/billing-snapshot.service.js';
import { LedgerEntryService } from './domain/billing/ledger-entry.service.js';
import { ServiceWithdrawalsService } from './domain/billing/service-withdrawals.service.js';
import { TariffBundleService } from './domain/billing/tariff-bundle.service.js';
import { CatalogService } from './domain/catalog/catalog.service.js';
import { ClientCatalogService } from './domain/catalog/client-catalog.service.js';
import { AccountStateService } from './domain/clients/account-state.service.js';
import { ClientExistenceService } from './domain/clients/client-existence.service.js';
import { ClientSearchService } from './domain/clients/client-search.service.js';
import { ProfileEditService } from './domain/clients/profile-edit.service.js';
import { StaffRecordService } from './domain/clients/staff-record.service.js';
import { ShmLookup } from './domain/identifiers/shm-lookup.js';
import { BillingViewService } from './domain/ledger/billing-view.service.js';
import { EntryDraftService } from './domain/ledger/entry-draft.service.js';
import { LedgerService } from './domain/ledger/ledger.service.js';
import { RefundService } from './domain/ledger/refund.service.js';
import { FreePeriodService } from './domain/lifecycle/free-period.service.js';
import { GrantDraftService } from './domain/lifecycle/grant-draft.service.js';
import { LifecycleDraftService } from './domain/lifecycle/lifecycle-draft.service.js';
import { OrderDraftService } from './domain/lifecycle/order-draft.service.js';
import { ServiceVerificationService } from './domain/lifecycle/service-verification.service.js';
import { ServiceWriteService } from './domain/lifecycle/service-write.service.js';
import { NotificationHistoryService } from './domain/notifications/notification-history.service.js';
import { NotificationService } from './domain/notifications/notification.service.js';
import { RecentHistory } from './domain/notifications/recent-history.js';
import { OperatorTextScrubber } from './domain/operator-text.scrubber.js';
import { TransactionRecordService } from './domain/payments/transaction-record.service.js';
import { DiscountService } from './domain/promos/discount.service.js';
import { PromoCreationService } from './domain/promos/promo-creation.service.js';
import { PromoDraftService } from './domain/promos/promo-draft.service.js';
import { PromoUpdateService } from './domain/promos/promo-update.service.js';
import { PromoWriteService } from './domain/promos/promo-write.service.js';
import { PromoService } from './domain/promos/promo.service.js';
import { ServerDraftService } from './domain/servers/server-draft.service.js';
import { ServerWriteService } from './domain/servers/server-write.service.js';
import { TariffDraftService } from './domain/tariffs/tariff-draft.service.js';
import { TariffImpactService } from './domain/tariffs/tariff-impact.service.js';
import { TariffWriteService } from './domain/tariffs/tariff-write.service.js';
import { QueueInspectionService } from './domain/tasks/queue-inspection.service.js';
import { ServiceInspectionService } from './domain/tasks/service-inspection.service.js';
import { TemplateEditService } from './domain/templates/template-edit.service.js';
import { TemplateReadService } from './domain/templates/template-read.service.js';

const API_PROVIDERS = [
  AccountRepository,
  ApiLogRepository,
  BonusRepository,
  BroadcastRepository,
  ClientRepository,
  ClientScopedApi,
  ConfigRepository,
  EventRepository,
  ForecastRepository,
  PayMethodRepository,
  PaymentRepository,
  PromoEditRepository,
  PromoRepository,
  ServerRepository,
  ServiceRepository,
  ShmClient,
  SignInRepository,
  StorageRepository,
  TariffEditRepository,
  TariffRepository,
  TaskRepository,
  TemplateRepository,
  TransactionRepository,
  WithdrawalRepository,
];

const DOMAIN_SERVICES = [
  AccountStateService,
  ActivationForecastService,
  ApiLogService,
  AutopayService,
  BillingContextService,
  BillingSnapshotService,
  BillingViewService,
  CatalogService,
  ClientCatalogService,
  ClientExistenceService,
  ClientSearchService,
  ShmLookup,
  DiscountService,
  EntryDraftService,
  FreePeriodService,
  GrantDraftService,
  LedgerEntryService,
  LedgerService,
  LifecycleDraftService,
  NotificationHistoryService,
  NotificationService,
  RecentHistory,
  OperatorTextScrubber,
  OrderDraftService,
  ProfileEditService,
  PromoCreationService,
  PromoDraftService,
  PromoService,
  PromoUpdateService,
  PromoWriteService,
  QueueInspectionService,
  RefundService,
  ServerDraftService,
  ServerWriteService,
  ServiceInspectionService,
  ServiceVerificationService,
  ServiceWithdrawalsService,
  ServiceWriteService,
  StaffRecordService,
  TariffBundleService,
  TariffDraftService,
  TariffImpactService,
  TariffWriteService,
  TemplateEditService,
  TemplateReadService,
  TransactionRecordService,
];

const PROVIDERS = [...API_PROVIDERS, ...DOMAIN_SERVICES];

@Module({ providers: PROVIDERS, exports: PROVIDERS })
export class ShmModule {}
