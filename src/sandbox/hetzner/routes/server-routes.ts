import * as z from 'zod';
import { HetznerError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';
import type { HetznerRouter } from '../http/hetzner-router.js';
import { idOrName, requireCompatibleImage, labels, requireReference } from '../http/request-fields.js';
import type { ActionResource } from '../project/action-queue.js';
import { FALKENSTEIN, type Location, LOCATIONS, SERVER_TYPES } from '../project/catalogue.js';
import { toServerTarget } from '../project/firewalls.js';
import type { PrimaryIp, Server } from '../project/records.js';
import { renderServer } from '../project/server-view.js';

const hostname = z.hostname();
const serverChanges = z.object({ name: hostname.optional(), labels: labels.optional() });
const newServer = z.object({
  name: hostname,
  server_type: idOrName,
  image: idOrName,
  location: idOrName.default(FALKENSTEIN.name),
  labels: labels.default({}),
  start_after_create: z.boolean().default(true),
  user_data: z.string().max(32_768).default(''),
  ssh_keys: z.array(idOrName).default([]),
  volumes: z.array(z.int()).default([]),
  firewalls: z.array(z.object({ firewall: z.int() })).default([]),
  public_net: z
    .object({
      enable_ipv4: z.boolean().default(true),
      enable_ipv6: z.boolean().default(true),
      ipv4: z.int().nullish(),
    })
    .prefault({}),
});

export function registerServerRoutes(router: HetznerRouter, state: HetznerState): void {
  const readServer = (server: Server): object => {
    state.recordServerRead(server);
    return renderServer(server, state);
  };
  router.registerCollection('server', state.servers.rows, { filters: ['status'], view: readServer });

  router.registerRoute('post', '/servers', ({ body }) => createServer(state, newServer.parse(body)));

  router.registerRoute('put', '/servers/:id', ({ params, body }) => {
    const server = state.servers.requireRow(params.id);
    const changes = serverChanges.parse(body);
    if (changes.name && changes.name !== server.name) state.servers.requireUniqueName(changes.name);
    return { server: renderServer(Object.assign(server, changes), state) };
  });

  router.registerRoute('delete', '/servers/:id', ({ params }) => {
    const server = state.servers.requireRow(params.id);
    const resource: ActionResource = { id: server.id, type: 'server' };
    state.actions.requireUnlocked(resource);
    if (server.protection.delete) throw new HetznerError('protected');
    return {
      action: state.actions.startAction('delete_server', [resource], () => state.removeServer(server)),
    };
  });
}

function requireFreeIpv4(state: HetznerState, id: number, location: Location): PrimaryIp {
  const ip = requireReference(state.primaryIps.rows, 'public_net.ipv4', id);
  if (ip.type !== 'ipv4') throw new HetznerError('primary_ip_version_mismatch');
  if (ip.assignee_id !== null) throw new HetznerError('primary_ip_assigned');
  if (ip.location !== location) throw new HetznerError('primary_ip_datacenter_mismatch');
  return ip;
}

function createServer(state: HetznerState, request: z.infer<typeof newServer>): object {
  const server_type = requireReference(SERVER_TYPES, 'server_type', request.server_type);
  const keys = request.ssh_keys.map((key) => requireReference(state.sshKeys.rows, 'ssh_keys', key));
  const volumes = request.volumes.map((id) => requireReference(state.volumes.rows, 'volumes', id));
  const firewalls = request.firewalls.map(({ firewall }) =>
    requireReference(state.firewalls.rows, 'firewalls', firewall),
  );
  if (volumes.some((volume) => volume.server !== null)) throw new HetznerError('resource_in_use');
  state.servers.requireUniqueName(request.name);
  const location = requireReference(LOCATIONS, 'location', request.location);
  const { ipv4, enable_ipv4 } = request.public_net;
  const primaryIp = ipv4 ? requireFreeIpv4(state, ipv4, location) : undefined;

  const server = state.addServer({
    name: request.name,
    labels: request.labels,
    status: 'initializing',
    server_type,
    image: requireCompatibleImage(state, server_type, request.image),
    location,
    ipv4: enable_ipv4 && !primaryIp ? undefined : null,
    ipv6: request.public_net.enable_ipv6 ? undefined : null,
  });
  state.userData.set(server, request.user_data);
  if (primaryIp) primaryIp.assignee_id = server.id;
  for (const volume of volumes) volume.server = server.id;
  for (const firewall of firewalls) firewall.applied_to.push(toServerTarget(server));

  const resources: ActionResource[] = [{ id: server.id, type: 'server' }];
  const completeInstallation = (): void => {
    if (server.status === 'initializing') state.stopServer(server);
  };
  const action = state.actions.startAction('create_server', resources, completeInstallation, () =>
    state.removeServer(server),
  );
  const next_actions = request.start_after_create
    ? [state.actions.startAction('start_server', resources, () => state.startServer(server))]
    : [];
  const root_password = keys.length > 0 ? null : state.issuePassword();
  return { server: renderServer(server, state), action, next_actions, root_password };
}
