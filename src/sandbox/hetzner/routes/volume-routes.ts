import * as z from 'zod';
import { HetznerError, createInvalidFieldError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';
import type { HetznerRouter } from '../http/hetzner-router.js';
import { idOrName, labels, requireReference } from '../http/request-fields.js';
import type { ActionResource } from '../project/action-queue.js';
import { LOCATIONS } from '../project/catalogue.js';

const gigabytes = z.int().min(10).max(10_240);
const newVolume = z.object({
  name: z.string().min(1),
  size: gigabytes,
  labels: labels.default({}),
  format: z.enum(['xfs', 'ext4']).nullable().default(null),
  location: idOrName.optional(),
  server: z.int().optional(),
});

export function registerVolumeRoutes(router: HetznerRouter, state: HetznerState): void {
  const { actions, volumes } = state;
  router.registerCollection('volume', volumes.rows, { filters: ['status'] });

  router.registerRoute('post', '/volumes', ({ body }) => {
    const { name, size, location, server: serverId, ...fields } = newVolume.parse(body);
    const server =
      serverId === undefined ? undefined : requireReference(state.servers.rows, 'server', serverId);
    const volumeLocation = server?.location ?? requireReference(LOCATIONS, 'location', location);
    volumes.requireUniqueName(name);

    const volume = state.addVolume(name, size, volumeLocation, { ...fields, status: 'creating' });
    const resources: ActionResource[] = [{ id: volume.id, type: 'volume' }];
    const action = actions.startAction(
      'create_volume',
      resources,
      () => (volume.status = 'available'),
      () => volumes.removeRows(volume),
    );
    const next_actions = server
      ? [actions.startAction('attach_volume', resources, () => (volume.server = server.id))]
      : [];
    return { volume, action, next_actions };
  });

  router.registerRoute('post', '/volumes/:id/actions/resize', ({ params, body }) => {
    const volume = volumes.requireRow(params.id);
    const resource: ActionResource = { id: volume.id, type: 'volume' };
    const { size } = z.object({ size: gigabytes }).parse(body);
    actions.requireUnlocked(resource);
    if (size <= volume.size) throw createInvalidFieldError('size', 'a volume can only grow');
    return { action: actions.startAction('resize_volume', [resource], () => (volume.size = size)) };
  });

  router.registerRoute('delete', '/volumes/:id', ({ params }) => {
    const volume = volumes.requireRow(params.id);
    actions.requireUnlocked({ id: volume.id, type: 'volume' });
    if (volume.protection.delete) throw new HetznerError('protected');
    if (volume.server !== null) throw new HetznerError('resource_in_use');
    volumes.removeRows(volume);
  });
}
