import * as z from 'zod';
import { createInvalidFieldError, HetznerError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';
import type { HetznerRouter } from '../http/hetzner-router.js';
import { idOrName, labels, requireReference } from '../http/request-fields.js';
import type { Action } from '../project/action-queue.js';
import { LOCATIONS } from '../project/catalogue.js';
import type { PrimaryIp, Server } from '../project/records.js';

const assignee = z.object({ assignee_type: z.literal('server'), assignee_id: z.int() });
const newPrimaryIp = z.object({
  name: z.string().min(1),
  type: z.enum(['ipv4', 'ipv6']),
  labels: labels.default({}),
  auto_delete: z.boolean().default(false),
  location: idOrName.optional(),
  assignee_id: z.int().nullish(),
});

export function registerPrimaryIpRoutes(router: HetznerRouter, state: HetznerState): void {
  const requireStoppedServer = (id: number): Server => {
    const server = requireReference(state.servers.rows, 'assignee_id', id);
    state.actions.requireUnlocked({ id, type: 'server' });
    if (server.status !== 'off') throw new HetznerError('server_not_stopped');
    return server;
  };
  const requireAssignableServer = (id: number, type: PrimaryIp['type']): Server => {
    const server = requireStoppedServer(id);
    if (state.findPrimaryIp(server, type)) throw new HetznerError(`server_has_${type}`);
    return server;
  };
  const startAction = (command: string, ip: PrimaryIp, server: Server, assigneeId: number | null): Action =>
    state.actions.startAction(
      command,
      [
        { id: server.id, type: 'server' },
        { id: ip.id, type: 'primary_ip' },
      ],
      () => (ip.assignee_id = assigneeId),
    );

  router.registerRoute('post', '/primary_ips', ({ body }) => {
    const { location, assignee_id, ...fields } = newPrimaryIp.parse(body);
    state.primaryIps.requireUniqueName(fields.name);
    const server = assignee_id ? requireAssignableServer(assignee_id, fields.type) : undefined;
    const primary_ip = state.addPrimaryIp({
      ...fields,
      location: server?.location ?? requireReference(LOCATIONS, 'location', location),
    });
    return { primary_ip, action: server && startAction('assign_primary_ip', primary_ip, server, server.id) };
  });

  router.registerRoute('post', '/primary_ips/:id/actions/assign', ({ params, body }) => {
    const ip = state.primaryIps.requireRow(params.id);
    if (ip.assignee_id !== null) throw new HetznerError('primary_ip_already_assigned');
    const server = requireAssignableServer(assignee.parse(body).assignee_id, ip.type);
    if (server.location !== ip.location)
      throw createInvalidFieldError('assignee_id', 'server is in another location');
    return { action: startAction('assign_primary_ip', ip, server, server.id) };
  });

  router.registerRoute('post', '/primary_ips/:id/actions/unassign', ({ params }) => {
    const ip = state.primaryIps.requireRow(params.id);
    if (ip.assignee_id === null) throw createInvalidFieldError('id', 'primary IP is not assigned');
    return { action: startAction('unassign_primary_ip', ip, requireStoppedServer(ip.assignee_id), null) };
  });
}
