import { getField, matchesExpected, parseReference } from '../state/resource-state.js';
import { type Precondition, type PreconditionTable, requireServersOff } from './precondition.js';

const requireCompatibleType: Precondition = ({ body, servers: [server], serverTypes }) => {
  const requested = serverTypes.find((type) => matchesExpected(type, parseReference(body.server_type)));
  if (!server || !requested) return false;
  const label = `server_type=${requested.name}`;
  const current = serverTypes.find(({ id }) => id === server.server_type.id);
  const field = (['architecture', 'storage_type'] as const).find(
    (each) => current && current[each] !== requested[each],
  );
  if (field) return `${label} has ${field}=${requested[field]}, but the server has ${current?.[field]}`;
  if (requested.disk < server.primary_disk_size)
    return `${label} has a disk of ${requested.disk} GB, but the server has primary_disk_size=${server.primary_disk_size}`;
  const endOfSale = requested.locations.find(({ name }) => name === server.location.name)?.deprecation
    ?.unavailable_after;
  return (
    endOfSale !== undefined &&
    Date.parse(endOfSale) < Date.now() &&
    `${label} is unavailable in ${server.location.name} since ${endOfSale}`
  );
};

const requireEqualProtections: Precondition = ({ state, body }) => {
  const [deletion, rebuild] = ['delete', 'rebuild'].map((name) =>
    Boolean(body[name] ?? getField(state.protection, name)),
  );
  return deletion !== rebuild && `delete=${deletion} and rebuild=${rebuild} must be equal`;
};

export const SERVER_PRECONDITIONS: PreconditionTable = {
  server_change_type_action: [requireCompatibleType, requireServersOff],
  server_change_protection_action: [requireEqualProtections],
  server_add_to_placement_group_action: [
    ({ state }) =>
      Boolean(state.placement_group) &&
      `it is already in placement_group=${Number(getField(state.placement_group, 'id'))}`,
    requireServersOff,
  ],
  server_attach_to_network_action: [
    ({ body, servers: [server] }) =>
      server?.private_net.some(({ network }) => network === body.network) &&
      `it is already attached to network=${Number(body.network)}`,
  ],
  server_create_image_action: [
    ({ state, body }) =>
      body.type === 'backup' &&
      !state.backups_enabled &&
      'type=backup requires backups to be enabled; enable them with hcloud_server_backup',
  ],
  server_poweron_action: [
    ({ servers: [server] }) =>
      server &&
      !server.public_net.ipv4 &&
      !server.public_net.ipv6 &&
      server.private_net.length === 0 &&
      'it needs a primary IP or a private network to start',
  ],
  server_reset_password_action: [
    ({ state }) => state.status !== 'running' && `it must be running, but has status=${String(state.status)}`,
  ],
};
