import * as z from 'zod';
import type { ExternalSquad, InternalSquad } from '../fleet/fleet-records.js';
import type { PanelRouter } from '../http/panel-router.js';
import { formatIsoTime } from '../iso-time.js';
import { PanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const RESERVED_NAME = 'Default-Squad';

const createBody = z.object({
  name: z
    .string()
    .min(2)
    .max(30)
    .regex(/^[A-Za-z0-9_\s-]+$/),
  inbounds: z.array(z.uuid()),
});

export function registerSquadRoutes(router: PanelRouter, state: PanelState): void {
  const { fleet, clock } = state;

  router.registerRoute({ method: 'get', path: '/internal-squads', scope: 'internal-squads:list' }, () => ({
    total: fleet.squads.length,
    internalSquads: fleet.squads.map((squad) => renderSquad(squad, state)),
  }));

  router.registerRoute(
    { method: 'post', path: '/internal-squads', scope: 'internal-squads:create', status: 201 },
    (request) => {
      const { name, inbounds } = createBody.parse(request.body);
      if (name === RESERVED_NAME) throw new PanelError('squadNameReserved');
      return renderSquad(fleet.addSquad({ name, inboundUuids: inbounds, createdAt: clock.now() }), state);
    },
  );

  router.registerRoute({ method: 'get', path: '/external-squads', scope: 'external-squads:list' }, () => ({
    total: fleet.externalSquads.length,
    externalSquads: fleet.externalSquads.map((squad) => renderExternalSquad(squad, state)),
  }));
}

function renderExternalSquad(squad: ExternalSquad, { fleet, users }: PanelState): object {
  const { templateTypes, createdAt, ...fields } = squad;
  return {
    ...fields,
    viewPosition: fleet.externalSquads.indexOf(squad) + 1,
    info: { membersCount: users.listRows().filter((user) => user.externalSquadUuid === squad.uuid).length },
    templates: templateTypes.map((templateType) => ({ templateUuid: squad.uuid, templateType })),
    subscriptionSettings: null,
    responseHeadersRemove: [],
    hwidSettings: squad.hwidSettings ?? null,
    customRemarks: null,
    subpageConfigUuid: null,
    createdAt: formatIsoTime(createdAt),
    updatedAt: formatIsoTime(createdAt),
  };
}

function renderSquad(squad: InternalSquad, { fleet, users }: PanelState): object {
  return {
    uuid: squad.uuid,
    viewPosition: fleet.squads.indexOf(squad) + 1,
    name: squad.name,
    info: { membersCount: users.countSquadMembers(squad.uuid), inboundsCount: squad.inboundUuids.length },
    inbounds: fleet.findInbounds(squad.inboundUuids),
    createdAt: formatIsoTime(squad.createdAt),
    updatedAt: formatIsoTime(squad.createdAt),
  };
}
