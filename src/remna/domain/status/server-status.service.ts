import { Injectable } from '@nestjs/common';
import { Settings } from '../../../settings/settings.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { SquadRepository } from '../../api/squad.repository.js';
import { HostRouteService } from '../connectivity/host-route.service.js';
import { hasUnverifiedRoute, warnOfMismatchedRoutes } from '../connectivity/host-routes.js';
import { listUnchecked } from '../connectivity/optional-check.js';
import { warnIfWorkerDown, WorkerHealthService } from '../connectivity/worker-health.service.js';
import type { CallerProfile } from '../hostname-mask.js';
import { computeCountryStatus, computeCountryStatuses, computeOverallStatus } from './availability.js';
import { FleetSnapshotService, NO_COUNTRY } from './fleet-snapshot.service.js';
import type { CountryStatus, ServerStatus } from './server-status.schema.js';
import { summarizeSubscription } from './subscription-hosts.js';

@Injectable()
export class ServerStatusService {
  constructor(
    private readonly settings: Settings,
    private readonly snapshots: FleetSnapshotService,
    private readonly squads: SquadRepository,
    private readonly hostRoutes: HostRouteService,
    private readonly workerHealth: WorkerHealthService,
  ) {}

  async readStatus(
    context: ReadContext,
    country: string | undefined,
    profile: CallerProfile,
  ): Promise<ServerStatus> {
    const [{ nodes, hosts, traffic }, squads, worker] = await Promise.all([
      this.snapshots.readSnapshot(context, profile),
      context.readSource('the hosts that customers see', this.squads.listInternalSquads()),
      this.workerHealth.readState(context),
    ]);
    const routes = nodes && hosts && (await this.hostRoutes.traceHosts(hosts, nodes));
    warnIfWorkerDown(context, worker);
    warnOfMismatchedRoutes(context, routes ?? []);
    if (!squads.ok)
      context.addWarning(
        'squads_unread',
        'The squads could not be read, so the hosts that customers see are unknown.',
      );

    const { HQ_MCP_STATUS_DROP_MIN_EXPECTED: minExpected, HQ_MCP_STATUS_DROP_RATIO: ratio } =
      this.settings.values;
    const statuses =
      nodes && computeCountryStatuses(nodes, traffic, { minExpected, ratio }, { routes, worker });
    return {
      overall: computeOverallStatus(statuses ?? []),
      countries: statuses ? selectCountries(context, statuses, country) : null,
      subscription: hosts && squads.ok ? summarizeSubscription(context, hosts, squads.value) : null,
      unchecked: listUnchecked({
        host_addresses: hasUnverifiedRoute(routes),
        panel_worker: worker === 'unchecked',
      }),
      generatedAt: new Date().toISOString(),
    };
  }
}

function selectCountries(
  context: ReadContext,
  statuses: CountryStatus[],
  requestedCode: string | undefined,
): CountryStatus[] {
  if (statuses.length === 0) context.addWarning('no_nodes_in_panel', 'The panel has no nodes.');
  if (statuses.some(({ countryCode }) => countryCode === NO_COUNTRY))
    context.addWarning(
      'nodes_without_country',
      `Some nodes have no country; pass country=${NO_COUNTRY} to list them.`,
    );
  if (!requestedCode) return statuses.filter(({ countryCode }) => countryCode !== NO_COUNTRY);
  const status = statuses.find(({ countryCode }) => countryCode === requestedCode);
  if (!status)
    context.addWarning('country_not_in_panel', `No node is in ${requestedCode}, so this is not an outage.`);
  return [status ?? computeCountryStatus(requestedCode, [])];
}
