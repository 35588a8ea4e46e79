import type { ServerType } from '../../api/server-type.repository.js';
import type { HetznerServer } from '../../api/server.repository.js';
import type { WriteContext } from '../state/change.js';
import { getField } from '../state/resource-state.js';

export interface PreconditionContext extends WriteContext {
  /** The servers that the request or its target refers to. */
  servers: HetznerServer[];
  /** Empty unless the write changes a server's type. */
  serverTypes: ServerType[];
}

/** Returns why Hetzner would reject the request, or a falsy value. */
export type Precondition = (context: PreconditionContext) => string | false | undefined;

/** Keyed by operation name. */
export type PreconditionTable = Record<string, Precondition[]>;

export const requireServersOff: Precondition = ({ servers }) => {
  const server = servers.find(({ status }) => status !== 'off');
  return (
    server &&
    `server ${server.id} must be off, but has status=${server.status}; shut it down with hcloud_server_power`
  );
};

export const requireSameLocation: Precondition = ({ state, servers }) => {
  const location = getField(state.location, 'name');
  const server = servers.find((each) => each.location.name !== location);
  return (
    typeof location === 'string' &&
    server &&
    `it is in location=${location}, but server ${server.id} is in ${server.location.name}`
  );
};

/** The target's `field`, which holds a server id, must be empty. */
export function requireNoServer(field: string, requiredState: string): Precondition {
  return ({ state }) =>
    Boolean(state[field]) && `it must be ${requiredState}, but has ${field}=${Number(state[field])}`;
}

export function listRows(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
