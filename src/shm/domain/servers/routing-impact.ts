import { ToolError } from '../../../toolkit/index.js';
import type { EventRoute } from '../../api/event.repository.js';
import {
  isUsable,
  type RowOperation,
  type Server,
  type ServerColumns,
  type ServerGroup,
  type ServerResource,
} from '../../api/server.repository.js';
import { listChangedSettings } from './server-view.js';

/** How events reach servers now. */
export interface Routing {
  servers: Server[];
  groups: ServerGroup[];
  events: EventRoute[];
}

export interface RowEdit {
  noun: ServerResource;
  verb: RowOperation;
  /** Absent for a creation. */
  id?: number;
  before: ServerColumns;
  /** Only the columns that are written. */
  after: ServerColumns;
}

/** SHM's groups for local scripts and for mail. */
export const BUILT_IN_GROUPS = [1, 2];

/**
 * Describes how `edit` changes task routing, and rejects one that SHM would ignore or that would orphan servers.
 * The sentences are stored as a precondition, so rewording one invalidates open plans.
 */
export function describeRoutingImpact(edit: RowEdit, routing: Routing): string[] {
  return edit.noun === 'server' ? describeServerImpact(edit, routing) : describeGroupImpact(edit, routing);
}

function describeGroupImpact({ verb, id, before, after }: RowEdit, { servers, events }: Routing): string[] {
  if (verb === 'delete' && BUILT_IN_GROUPS.some((each) => each === id))
    throw new ToolError('precondition_failed', `group_id=${id} is built-in, and SHM never deletes it`);
  if (verb === 'delete' && servers.some(({ server_gid }) => server_gid === id))
    throw new ToolError('precondition_failed', `group_id=${id} still has servers, which would be orphaned`);

  const boundEventCount = events.filter(({ server_gid }) => server_gid === id).length;
  const isRerouted =
    boundEventCount > 0 && after.transport !== undefined && after.transport !== before.transport;
  return [
    boundEventCount > 0 &&
      verb === 'delete' &&
      `${boundEventCount} event(s) name this group, and their tasks will be STUCK.`,
    isRerouted &&
      `${boundEventCount} event(s) will be sent by ${after.transport}, whatever the group's servers say.`,
  ].filter((effect) => effect !== false);
}

function describeServerImpact(
  { verb, id, before, after }: RowEdit,
  { servers, groups, events }: Routing,
): string[] {
  const server = servers.find(({ server_id }) => server_id === id);
  if (verb === 'delete' && server?.services_count)
    throw new ToolError(
      'precondition_failed',
      `server_id=${id} still has ${server.services_count} service(s)`,
    );
  const result = { enabled: 1, ...before, ...after };
  const group = groups.find(({ group_id }) => group_id === result.server_gid);
  if (after.server_gid && !group)
    throw new ToolError('target_not_found', `There is no such group: fields.server_gid=${after.server_gid}`);

  const countEvents = (groupId: unknown): number =>
    groupId ? events.filter(({ server_gid }) => server_gid === groupId).length : 0;
  const hasCapacity = (server?.services_count ?? 0) < (Number(result.settings?.max_services) || Infinity);
  const newGroupId = verb !== 'delete' && result.enabled === 1 && hasCapacity ? result.server_gid : undefined;
  const oldGroupId = server && isUsable(server) ? server.server_gid : undefined;
  const unroutedEventCount =
    oldGroupId !== newGroupId &&
    !servers.some((other) => other !== server && other.server_gid === oldGroupId && isUsable(other))
      ? countEvents(oldGroupId)
      : 0;
  const addedEventCount = oldGroupId === newGroupId ? 0 : countEvents(newGroupId);
  const isRedirected =
    verb === 'update' &&
    ((after.host !== undefined && after.host !== before.host) ||
      listChangedSettings(before, after).some((name) => name !== 'max_services'));

  const sideEffects = [
    unroutedEventCount > 0 &&
      `Group ${oldGroupId} is left without a usable server, so its ${unroutedEventCount} event(s) will be STUCK.`,
    isRedirected && "It changes where the server's tasks go, or the credentials that they carry.",
    addedEventCount > 0 &&
      `The server starts getting the tasks of ${addedEventCount} event(s), with their clients' data.`,
  ].filter((effect) => effect !== false);
  const isTransportOverridden = verb !== 'delete' && group && group.transport !== result.transport;
  return isTransportOverridden
    ? [...sideEffects, "The group's transport differs from the server's, and is the one used."]
    : sideEffects;
}
