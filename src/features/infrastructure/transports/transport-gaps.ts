import type { EventRoute } from '../../../shm/api/event.repository.js';
import { isFull, isUsable, type Server, type ServerGroup } from '../../../shm/api/server.repository.js';
import type { GroupSummary, ServerReference, TransportGaps } from './transport-inventory.schema.js';
import { extractSquadUuids } from './transport-summary.js';

/** A field is undefined when its source could not be read. */
export interface TransportSources {
  servers?: Server[];
  groups?: ServerGroup[];
  events?: EventRoute[];
  squadUuids?: string[];
}

/** SHM runs tasks of these transports even when the group has no usable server. */
const SERVERLESS_TRANSPORTS = new Set(['local', 'telegram']);

export function toGroupSummary(
  { group_id, name, transport, type }: ServerGroup,
  { servers, events }: TransportSources,
): GroupSummary {
  const members = servers?.filter((server) => server.server_gid === group_id);
  return {
    groupId: group_id,
    name,
    transport,
    selection: type,
    members: members?.length ?? null,
    enabledMembers: members?.filter((server) => server.enabled).length ?? null,
    usableMembers: members?.filter(isUsable).length ?? null,
    events: events?.filter((event) => event.server_gid === group_id).length ?? null,
  };
}

export function findTransportGaps(sources: TransportSources): TransportGaps {
  const { servers, groups, events, squadUuids } = sources;
  const findGroup = ({ server_gid }: Server | EventRoute): ServerGroup | undefined =>
    groups?.find((group) => group.group_id === server_gid);
  const hasMissingGroup = (row: Server | EventRoute): boolean => Boolean(row.server_gid) && !findGroup(row);
  const hasServersAndGroups = servers && groups;

  return {
    groupsWithoutUsableServer: hasServersAndGroups
      ? groups
          .map((group) => toGroupSummary(group, sources))
          .filter((group) => group.usableMembers === 0 && !SERVERLESS_TRANSPORTS.has(group.transport))
          .map((group) => ({ ...group, reason: getUnusableReason(group) }))
      : null,
    serversInMissingGroup: hasServersAndGroups
      ? servers.filter(hasMissingGroup).map(toServerReference)
      : null,
    serversAtCapacity:
      servers?.filter(isFull).map((server) => ({
        ...toServerReference(server),
        servicesCount: server.services_count,
        maxServices: server.settings?.max_services,
      })) ?? null,
    groupTransportMismatch: hasServersAndGroups
      ? servers
          .map((server) => ({
            ...toServerReference(server),
            serverTransport: server.transport,
            groupTransport: findGroup(server)?.transport ?? server.transport,
          }))
          .filter(({ serverTransport, groupTransport }) => serverTransport !== groupTransport)
      : null,
    panelSquadsMissing:
      servers && squadUuids
        ? servers.flatMap((server) =>
            extractSquadUuids(server)
              .filter((uuid) => !squadUuids.includes(uuid))
              .map((squadUuid) => ({ ...toServerReference(server), squadUuid })),
          )
        : null,
    eventsInMissingGroup:
      events && groups
        ? events.filter(hasMissingGroup).map(({ id, server_gid }) => ({ eventId: id, groupId: server_gid }))
        : null,
  };
}

function getUnusableReason({ members, enabledMembers }: GroupSummary): 'empty' | 'disabled' | 'full' {
  if (members === 0) return 'empty';
  return enabledMembers === 0 ? 'disabled' : 'full';
}

function toServerReference({ server_id, name, server_gid }: Server): ServerReference {
  return { serverId: server_id, name, groupId: server_gid };
}
