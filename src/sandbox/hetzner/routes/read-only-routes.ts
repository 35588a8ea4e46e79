import * as z from 'zod';
import type { HetznerState } from '../hetzner-state.js';
import { createInvalidFieldError } from '../hetzner-error.js';
import type { HetznerRouter } from '../http/hetzner-router.js';
import { createRepeatedParameter } from '../http/request-fields.js';
import { LOAD_BALANCER_TYPE, LOCATIONS, PRICING, SERVER_TYPES } from '../project/catalogue.js';
import { requireById } from '../project/table.js';

const actionQuery = z.object({ id: createRepeatedParameter(z.coerce.number().int()) });

export function registerReadOnlyRoutes(router: HetznerRouter, state: HetznerState): void {
  router.registerRoute('get', '/pricing', () => ({ pricing: PRICING }));
  router.registerCollection('location', LOCATIONS);
  router.registerCollection('server_type', SERVER_TYPES);
  router.registerCollection('load_balancer_type', [LOAD_BALANCER_TYPE]);
  router.registerCollection('image', state.images.rows, {
    filters: ['type', 'status', 'bound_to', 'architecture'],
  });
  router.registerCollection('primary_ip', state.primaryIps.rows, { filters: ['ip'] });
  router.registerCollection('floating_ip', state.floatingIps.rows);
  router.registerCollection('load_balancer', state.loadBalancers.rows);
  router.registerCollection('ssh_key', state.sshKeys.rows, { filters: ['fingerprint'] });
  router.registerCollection('zone', state.zones.rows, { filters: ['mode'], isFoundByName: true });

  const { actions } = state;
  router.registerRoute('get', '/actions/:id', ({ params }) => ({
    action: actions.pollAction(requireById(actions.rows, params.id)),
  }));
  router.registerRoute('get', '/actions', ({ query }) => {
    const { id: ids } = actionQuery.parse(query);
    if (ids.length === 0) throw createInvalidFieldError('id', 'id is required');
    return {
      actions: actions.rows.filter(({ id }) => ids.includes(id)).map((action) => actions.pollAction(action)),
    };
  });
}
