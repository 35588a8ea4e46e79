import * as z from 'zod';
import type { ConfigProfile, XrayConfig } from '../fleet/fleet-records.js';
import type { Fleet } from '../fleet/fleet.js';
import { renderNodeSummary } from '../fleet/node-view.js';
import type { PanelRouter } from '../http/panel-router.js';
import { parseUuidParam } from '../http/request-fields.js';
import { formatIsoTime } from '../iso-time.js';
import { PanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const newProfile = z.object({ name: z.string(), config: z.custom<XrayConfig>() });

export function registerProfileRoutes(router: PanelRouter, { fleet, clock }: PanelState): void {
  router.registerRoute(
    { method: 'post', path: '/config-profiles', scope: 'config-profiles:create', status: 201 },
    (request) => {
      const { name, config } = newProfile.parse(request.body);
      return renderProfile(fleet.addProfile(name, config, clock.now()), fleet);
    },
  );

  router.registerRoute({ method: 'get', path: '/config-profiles', scope: 'config-profiles:list' }, () => ({
    total: fleet.profiles.length,
    configProfiles: fleet.profiles.map((profile) => renderProfile(profile, fleet)),
  }));

  router.registerRoute(
    { method: 'get', path: '/config-profiles/inbounds', scope: 'config-profiles:list-inbounds' },
    () => ({
      total: fleet.inbounds.length,
      inbounds: fleet.inbounds.map((inbound) => ({
        ...inbound,
        activeSquads: fleet.squads
          .filter((squad) => squad.inboundUuids.includes(inbound.uuid))
          .map(({ uuid }) => uuid),
      })),
    }),
  );

  router.registerRoute(
    { method: 'get', path: '/config-profiles/:uuid', scope: 'config-profiles:get' },
    (request) => renderProfile(requireProfile(fleet, parseUuidParam(request)), fleet),
  );

  router.registerRoute(
    { method: 'get', path: '/config-profiles/:uuid/computed-config', scope: 'config-profiles:get-computed' },
    (request) => {
      const profile = requireProfile(fleet, parseUuidParam(request));
      return renderProfile({ ...profile, config: expandSnippets(profile.config, fleet) }, fleet);
    },
  );
}

function requireProfile(fleet: Fleet, requestedUuid: string): ConfigProfile {
  const profile = fleet.profiles.find(({ uuid }) => uuid === requestedUuid);
  if (!profile) throw new PanelError('profileNotFound');
  return profile;
}

/** A reference to a snippet that does not exist is dropped. */
function expandSnippets(config: XrayConfig, { snippets }: Fleet): XrayConfig {
  const expandEntry = (entry: object): object[] =>
    'snippet' in entry ? (snippets.get(String(entry.snippet)) ?? []) : [entry];
  return {
    ...config,
    outbounds: config.outbounds.flatMap(expandEntry),
    routing: config.routing && { rules: config.routing.rules.flatMap(expandEntry) },
  };
}

function renderProfile(profile: ConfigProfile, fleet: Fleet): object {
  return {
    uuid: profile.uuid,
    viewPosition: fleet.profiles.indexOf(profile) + 1,
    name: profile.name,
    config: profile.config,
    inbounds: profile.inbounds,
    nodes: fleet.nodes.filter((node) => node.profileUuid === profile.uuid).map(renderNodeSummary),
    createdAt: formatIsoTime(profile.createdAt),
    updatedAt: formatIsoTime(profile.createdAt),
  };
}
