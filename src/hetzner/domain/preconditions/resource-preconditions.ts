import ipaddr from 'ipaddr.js';
import { getField, matchesExpected } from '../state/resource-state.js';
import {
  listRows,
  type Precondition,
  type PreconditionTable,
  requireNoServer,
  requireSameLocation,
  requireServersOff,
} from './precondition.js';

const MAX_FIREWALLS_PER_SERVER = 5;
const VOLUME_SIZE_GB = { min: 10, max: 10_240 };

const requireFreeIpVersion: Precondition = ({ state, body, servers: [server] }) => {
  const type = (state.type ?? body.type) === 'ipv6' ? 'ipv6' : 'ipv4';
  const address = server?.public_net[type]?.ip;
  return address && `server ${server.id} already has ${type}=${address}; unassign that first`;
};

const requireValidVolumeSize: Precondition = ({ body }) =>
  (Number(body.size) < VOLUME_SIZE_GB.min || Number(body.size) > VOLUME_SIZE_GB.max) &&
  `size=${Number(body.size)} must be from ${VOLUME_SIZE_GB.min} to ${VOLUME_SIZE_GB.max} GB`;

function requireLocationOr(field: string): Precondition {
  return ({ body }) => !body.location && !body[field] && `either location or ${field} is required`;
}

function requireImageType(...types: string[]): Precondition {
  return ({ state }) =>
    !types.includes(String(state.type)) && `it has type=${String(state.type)}, not ${types.join(' or ')}`;
}

const requireNewFirewallTargets: Precondition = ({ state, body }) => {
  const target = listRows(body.apply_to).find((each) =>
    listRows(state.applied_to).some((applied) => matchesExpected(applied, each)),
  );
  return target !== undefined && `it is already applied to ${JSON.stringify(target)}`;
};

/** A label selector may match a server without a public interface, so only servers given by id need one. */
const requirePublicInterface: Precondition = ({ body, servers }) => {
  const ids = listRows(body.apply_to).map((target) => getField(getField(target, 'server'), 'id'));
  const server = servers.find(
    ({ id, public_net }) => ids.includes(id) && !public_net.ipv4 && !public_net.ipv6,
  );
  return server && `server ${server.id} has no public interface`;
};

const requireFirewallCapacity: Precondition = ({ state, servers }) => {
  const server = servers.find(
    ({ public_net: { firewalls = [] } }) =>
      firewalls.filter(({ id }) => id !== state.id).length >= MAX_FIREWALLS_PER_SERVER,
  );
  return server && `server ${server.id} already has the maximum of ${MAX_FIREWALLS_PER_SERVER} firewalls`;
};

const requireExtendedRange: Precondition = ({ state, body }) => {
  const [current, requested] = [String(state.ip_range), String(body.ip_range)];
  if (!ipaddr.isValidCIDR(current) || !ipaddr.isValidCIDR(requested)) return false;
  const [[start, prefixLength], [newStart, newPrefixLength]] = [
    ipaddr.parseCIDR(current),
    ipaddr.parseCIDR(requested),
  ];
  return (
    (newStart.toString() !== start.toString() || newPrefixLength > prefixLength) &&
    `ip_range=${requested} must extend ${current} from the same first address`
  );
};

export const RESOURCE_PRECONDITIONS: PreconditionTable = {
  create_primary_ip: [requireLocationOr('assignee_id'), requireFreeIpVersion, requireServersOff],
  delete_primary_ip: [requireNoServer('assignee_id', 'unassigned')],
  primary_ip_assign_action: [
    requireNoServer('assignee_id', 'unassigned'),
    requireSameLocation,
    requireFreeIpVersion,
    requireServersOff,
  ],
  primary_ip_unassign_action: [requireServersOff],
  primary_ip_change_protection_action: [
    ({ state, body }) =>
      body.delete === true && state.auto_delete === true && 'delete=true requires auto_delete=false',
  ],
  delete_floating_ip: [requireNoServer('server', 'unassigned')],

  create_volume: [requireLocationOr('server'), requireValidVolumeSize],
  delete_volume: [requireNoServer('server', 'detached')],
  volume_attach_action: [requireNoServer('server', 'detached'), requireSameLocation],
  volume_resize_action: [
    ({ state, body }) =>
      Number(body.size) < Number(state.size) &&
      `a volume cannot shrink from ${Number(state.size)} GB to size=${Number(body.size)}`,
    requireValidVolumeSize,
  ],
  delete_image: [requireImageType('snapshot', 'backup')],
  image_change_protection_action: [requireImageType('snapshot')],

  create_firewall: [requirePublicInterface, requireFirewallCapacity],
  delete_firewall: [({ servers: [server] }) => server && `it is still applied to server ${server.id}`],
  firewall_apply_to_resources_action: [
    requireNewFirewallTargets,
    requirePublicInterface,
    requireFirewallCapacity,
  ],

  network_change_ip_range_action: [requireExtendedRange],
  load_balancer_add_service_action: [
    ({ state, body }) =>
      listRows(state.services).some((service) => getField(service, 'listen_port') === body.listen_port) &&
      `listen_port=${Number(body.listen_port)} is already in use`,
  ],
  load_balancer_attach_to_network_action: [
    ({ state }) => listRows(state.private_net).length > 0 && 'it is already attached to a network',
  ],
  load_balancer_disable_public_interface_action: [
    ({ state }) => listRows(state.private_net).length === 0 && 'it must be attached to a network first',
  ],
};
