import { Module } from '@nestjs/common';
import { ChannelsModule } from '../../channels/channels.module.js';
import { MonitoringModule } from '../monitoring/monitoring.module.js';
import { AlertDispatcher } from './alert-dispatcher.js';
import { AlertDelivery } from './outbox/alert-delivery.js';
import { AlertOutbox } from './outbox/alert-outbox.js';
import { AlertCollector } from './sources/alert-collector.js';
import { DailySummary } from './sources/daily-summary.js';
import { IncidentAlerts } from './sources/incident-alerts.js';
import { PlanAlerts } from './sources/plan-alerts.js';
import { ButtonHandler } from './telegram/button-handler.js';
import { PlanMessageEditor } from './telegram/plan-message-editor.js';
import { PlanMessages } from './telegram/plan-messages.js';
import { TelegramApprovers } from './telegram/telegram-approvers.js';
import { UpdatePoller } from './telegram/update-poller.js';

@Module({
  imports: [ChannelsModule, MonitoringModule],
  providers: [
    AlertCollector,
    AlertDelivery,
    AlertDispatcher,
    AlertOutbox,
    ButtonHandler,
    DailySummary,
    IncidentAlerts,
    PlanAlerts,
    PlanMessageEditor,
    PlanMessages,
    TelegramApprovers,
    UpdatePoller,
  ],
})
export class AlertsModule {}
