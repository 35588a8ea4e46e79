import { Module } from '@nestjs/common';
import { NAME_RESOLVER, NameResolver } from '../upstream/name-resolver.js';
import { BandwidthRepository } from './api/bandwidth.repository.js';
import { ConfigProfileRepository } from './api/config-profile.repository.js';
import { ConnectionRepository } from './api/connection.repository.js';
import { DeviceSettingsRepository } from './api/device-settings.repository.js';
import { DeviceRepository } from './api/device.repository.js';
import { GeocheckRepository } from './api/geocheck.repository.js';
import { HostRepository } from './api/host.repository.js';
import { InfraBillingRepository } from './api/infra-billing.repository.js';
import { NodeIntegrationRepository } from './api/node-integration.repository.js';
import { NodePluginRepository } from './api/node-plugin.repository.js';
import { NodeRepository } from './api/node.repository.js';
import { PanelUserStream } from './api/panel-user-stream.js';
import { PanelUserRepository } from './api/panel-user.repository.js';
import { RemnaClient } from './api/remna.client.js';
import { SharedListRepository } from './api/shared-list.repository.js';
import { SnippetRepository } from './api/snippet.repository.js';
import { SquadRepository } from './api/squad.repository.js';
import { SubscriptionPageRepository } from './api/subscription-page.repository.js';
import { SubscriptionRequestRepository } from './api/subscription-request.repository.js';
import { PanelSystemRepository } from './api/system.repository.js';
import { TorrentReportRepository } from './api/torrent-report.repository.js';
import { ReachService } from './domain/access/reach.service.js';
import { DeviceLimitService } from './domain/connectivity/device-limit.service.js';
import { HostRouteService } from './domain/connectivity/host-route.service.js';
import { LastUseService } from './domain/connectivity/last-use.service.js';
import { RealityCompatibilityService } from './domain/connectivity/reality-compatibility.service.js';
import { WorkerHealthService } from './domain/connectivity/worker-health.service.js';
import { PluginService } from './domain/plugins/plugin.service.js';
import { TorrentBlockerService } from './domain/plugins/torrent-blocker.service.js';

const REPOSITORIES = [
  BandwidthRepository,
  ConfigProfileRepository,
  ConnectionRepository,
  DeviceRepository,
  DeviceSettingsRepository,
  GeocheckRepository,
  HostRepository,
  InfraBillingRepository,
  NodeIntegrationRepository,
  NodePluginRepository,
  NodeRepository,
  PanelSystemRepository,
  PanelUserRepository,
  PanelUserStream,
  SharedListRepository,
  SnippetRepository,
  SquadRepository,
  SubscriptionPageRepository,
  SubscriptionRequestRepository,
  TorrentReportRepository,
];

/** The services that features use too. The others are provided by their tools' modules. */
const SHARED_SERVICES = [
  DeviceLimitService,
  HostRouteService,
  LastUseService,
  RealityCompatibilityService,
  PluginService,
  ReachService,
  TorrentBlockerService,
  WorkerHealthService,
];

@Module({
  providers: [RemnaClient, NAME_RESOLVER, ...REPOSITORIES, ...SHARED_SERVICES],
  exports: [RemnaClient, NameResolver, ...REPOSITORIES, ...SHARED_SERVICES],
})
export class RemnaModule {}
