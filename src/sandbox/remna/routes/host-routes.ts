import * as z from 'zod';
import type { Host } from '../fleet/fleet-records.js';
import { renderHost } from '../fleet/host-view.js';
import type { PanelRouter } from '../http/panel-router.js';
import { parseUuidParam } from '../http/request-fields.js';
import { throwPanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const text = z.string().nullish();
const flag = z.boolean().optional();
const jsonObject = z.looseObject({}).nullish();
const list = z.array(z.string()).optional();

const newHost = z.object({
  inbound: z.object({ configProfileUuid: z.uuid(), configProfileInboundUuid: z.uuid() }),
  remark: z.string().min(1).max(100),
  address: z.string().trim(),
  port: z.int(),
  // The default also applies to updates, so an update without `isDisabled` enables the host.
  isDisabled: z.boolean().default(false),
  isHidden: flag,
  sni: text,
  finalMask: jsonObject,
  nodes: list,
  excludedInternalSquads: list,
  excludeFromSubscriptionTypes: list,
});
const hostUpdate = newHost
  .partial({ inbound: true, remark: true, address: true, port: true })
  .extend({ uuid: z.uuid() });

const storedSettings = z.object({
  path: text,
  host: text,
  alpn: text,
  fingerprint: text,
  securityLayer: z.enum(['DEFAULT', 'TLS', 'NONE']).optional(),
  serverDescription: z.string().max(30).nullish(),
  tags: list,
  shuffleHost: flag,
  mihomoX25519: flag,
  overrideSniFromAddress: flag,
  keepSniBlank: flag,
  xhttpExtraParams: jsonObject,
  muxParams: jsonObject,
  sockoptParams: jsonObject,
  mapper: z.looseObject({}).optional(),
});

export function registerHostRoutes(router: PanelRouter, { fleet }: PanelState): void {
  const requireHost = (uuid: string): Host =>
    fleet.hosts.find((host) => host.uuid === uuid) ?? throwPanelError('hostNotFound');

  const saveHost = (host: Host, body: z.infer<typeof hostUpdate>, settings: object): object => {
    const { inbound, nodes, excludedInternalSquads, excludeFromSubscriptionTypes, ...columns } = body;
    if (inbound) {
      fleet.requireInbounds(inbound.configProfileUuid, [inbound.configProfileInboundUuid]);
      host.profileUuid = inbound.configProfileUuid;
      host.inboundUuid = inbound.configProfileInboundUuid;
    }
    host.nodeUuids = nodes ?? host.nodeUuids;
    host.excludedSquadUuids = excludedInternalSquads ?? host.excludedSquadUuids;
    host.excludedFormats = excludeFromSubscriptionTypes ?? host.excludedFormats;
    host.settings = { ...host.settings, ...settings };
    return renderHost(Object.assign(host, columns), fleet);
  };

  router.registerRoute({ method: 'get', path: '/hosts', scope: 'hosts:list' }, () =>
    fleet.hosts.map((host) => renderHost(host, fleet)),
  );

  router.registerRoute({ method: 'get', path: '/hosts/:uuid', scope: 'hosts:get' }, (request) =>
    renderHost(requireHost(parseUuidParam(request)), fleet),
  );

  router.registerRoute({ method: 'post', path: '/hosts', scope: 'hosts:create', status: 201 }, (request) => {
    const body = newHost.parse(request.body);
    const settings = { fingerprint: null, ...storedSettings.parse(request.body) };
    const { remark, address, port, isDisabled, inbound, nodes = [] } = body;
    const { configProfileUuid: profileUuid, configProfileInboundUuid: inboundUuid } = inbound;
    fleet.requireInbounds(profileUuid, [inboundUuid]);
    const defaults = { sni: null, finalMask: null, nodeUuids: [] };
    const host = fleet.addHost({ remark, address, port, isDisabled, profileUuid, inboundUuid, ...defaults });
    if (!nodes.every((uuid) => fleet.findNode(uuid))) throwPanelError('hostCreateFailed');
    return saveHost(host, { ...body, uuid: host.uuid }, settings);
  });

  router.registerRoute({ method: 'patch', path: '/hosts', scope: 'hosts:update' }, (request) => {
    const body = hostUpdate.parse(request.body);
    return saveHost(requireHost(body.uuid), body, storedSettings.parse(request.body));
  });

  router.registerRoute(
    { method: 'delete', path: '/hosts/:uuid', scope: 'hosts:delete', status: 204 },
    (request) => {
      fleet.hosts.splice(fleet.hosts.indexOf(requireHost(parseUuidParam(request))), 1);
    },
  );
}
