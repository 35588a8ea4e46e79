import { Module } from '@nestjs/common';
import { SquadService } from '../../domain/access/squad.service.js';
import { ConfigAuditService } from '../../domain/config-audit/config-audit.service.js';
import { GeocheckService } from '../../domain/nodes/geocheck.service.js';
import { IntegrationService } from '../../domain/nodes/integration.service.js';
import { SharedListService } from '../../domain/plugins/shared-list.service.js';
import { TorrentReportService } from '../../domain/plugins/torrent-report.service.js';
import { CountryHealthService } from '../../domain/status/country-health.service.js';
import { FleetSnapshotService } from '../../domain/status/fleet-snapshot.service.js';
import { ServerStatusService } from '../../domain/status/server-status.service.js';
import { TopologyService } from '../../domain/topology/topology.service.js';
import { RemnaModule } from '../../remna.module.js';
import { CountryHealthTool } from './country-health.tool.js';
import { InfraMapTool } from './infra-map.tool.js';
import { NodeConfigAuditTool } from './node-config-audit.tool.js';
import { NodeGeocheckTool } from './node-geocheck.tool.js';
import { NodeIntegrationsReadTool } from './node-integrations-read.tool.js';
import { ServerStatusTool } from './server-status.tool.js';
import { SharedListsReadTool } from './shared-lists-read.tool.js';
import { SquadsReadTool } from './squads-read.tool.js';
import { TorrentReportsTool } from './torrent-reports.tool.js';

const SERVICES = [
  ConfigAuditService,
  CountryHealthService,
  FleetSnapshotService,
  GeocheckService,
  IntegrationService,
  ServerStatusService,
  SharedListService,
  SquadService,
  TopologyService,
  TorrentReportService,
];
const TOOLS = [
  CountryHealthTool,
  InfraMapTool,
  NodeConfigAuditTool,
  NodeGeocheckTool,
  NodeIntegrationsReadTool,
  ServerStatusTool,
  SharedListsReadTool,
  SquadsReadTool,
  TorrentReportsTool,
];

@Module({ imports: [RemnaModule], providers: [...SERVICES, ...TOOLS] })
export class FleetToolsModule {}
