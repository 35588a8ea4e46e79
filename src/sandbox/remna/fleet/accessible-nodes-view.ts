import type { Fleet } from './fleet.js';

/** Follows squads to inbounds to nodes, whether or not a node is connected or enabled. */
export function renderAccessibleNodes(fleet: Fleet, squadUuids: readonly string[]): object[] {
  return fleet.nodes
    .map((node) => ({
      uuid: node.uuid,
      nodeName: node.name,
      countryCode: node.countryCode,
      configProfileUuid: node.profileUuid,
      configProfileName: fleet.profiles.find((profile) => profile.uuid === node.profileUuid)?.name,
      activeSquads: fleet
        .findSquads(squadUuids)
        .map((squad) => ({
          squadName: squad.name,
          activeInbounds: fleet
            .findInbounds(squad.inboundUuids.filter((uuid) => node.inboundUuids.includes(uuid)))
            .map((inbound) => inbound.tag),
        }))
        .filter((squad) => squad.activeInbounds.length > 0),
    }))
    .filter((node) => node.activeSquads.length > 0);
}
