import { Injectable } from '@nestjs/common';
import { SquadRepository } from '../../../remna/api/squad.repository.js';
import { Settings } from '../../../settings/settings.js';
import { EventRepository } from '../../../shm/api/event.repository.js';
import { isUsable, ServerRepository } from '../../../shm/api/server.repository.js';
import type { ReadContext } from '../../../toolkit/index.js';
import { findTransportGaps, toGroupSummary } from '../transports/transport-gaps.js';
import { parseEndpoint, toServerSummary } from '../transports/transport-summary.js';
import type { TransportInventory } from './transport-inventory.schema.js';

/** Lists SHM's task servers and groups, and finds their configuration gaps. */
@Injectable()
export class TransportInventoryService {
  constructor(
    private readonly settings: Settings,
    private readonly servers: ServerRepository,
    private readonly events: EventRepository,
    private readonly squads: SquadRepository,
  ) {}

  async buildInventory(offset: number, context: ReadContext): Promise<TransportInventory> {
    const hasPanel = this.settings.hasBackend('remna');
    const [{ value: servers }, { value: groups }, { value: events }, squads] = await Promise.all([
      context.readSource('servers, and their gaps', this.servers.listAll()),
      context.readSource('groups, and their gaps', this.servers.listGroups()),
      context.readSource('which groups events use', this.events.listRoutes()),
      hasPanel ? context.readSource('panelSquadsMissing', this.squads.listInternalSquads()) : undefined,
    ]);
    const sources = { servers, groups, events, squadUuids: squads?.value?.map(({ uuid }) => uuid) };
    const gaps = findTransportGaps(sources);

    // A new SHM installation has empty groups that no event uses.
    if (gaps.groupsWithoutUsableServer?.some((group) => group.events !== 0 || group.members !== 0))
      context.addWarning(
        'group_cannot_yield_a_server',
        'Tasks sent to a group with no usable server get stuck.',
      );
    if (servers?.some((server) => parseEndpoint(server)?.droppedPathSegments))
      context.addWarning(
        'endpoint_path_stripped',
        'Endpoints are shown without their paths, which can hold credentials.',
      );

    return {
      counts: {
        servers: servers?.length ?? null,
        enabled: servers?.filter((server) => server.enabled).length ?? null,
        usable: servers?.filter(isUsable).length ?? null,
        groups: groups?.length ?? null,
      },
      gaps,
      suppressed: Object.entries(gaps)
        .filter(([, rows]) => rows === null)
        .map(([gap]) => ({
          gap,
          reason:
            gap === 'panelSquadsMissing' && !hasPanel
              ? 'No panel is configured.'
              : 'A source could not be read.',
        })),
      offset,
      // The output budget sets it when the two lists do not fit.
      next_offset: null,
      servers: servers?.slice(offset).map(toServerSummary) ?? null,
      groups: groups?.slice(offset).map((group) => toGroupSummary(group, sources)) ?? null,
    };
  }
}
