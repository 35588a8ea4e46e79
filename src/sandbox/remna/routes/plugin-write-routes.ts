import * as z from 'zod';
import type { NodePlugin } from '../fleet/fleet-records.js';
import { recordNodeCommand } from '../fleet/node-commands.js';
import type { PanelRouter } from '../http/panel-router.js';
import { parseUuidParam } from '../http/request-fields.js';
import { throwPanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const nameBody = z.object({ name: z.string().min(2) });
const uuidBody = z.object({ uuid: z.uuid() });
const pluginUpdate = uuidBody.extend({
  name: z.string().optional(),
  pluginConfig: z.looseObject({}).optional(),
});

export function registerPluginWriteRoutes(router: PanelRouter, { fleet }: PanelState): void {
  const { plugins } = fleet;
  const requirePlugin = (uuid: string): NodePlugin =>
    plugins.find((plugin) => plugin.uuid === uuid) ?? throwPanelError('pluginNotFound');
  const renderPlugin = (plugin: NodePlugin): object => ({
    ...plugin,
    viewPosition: plugins.indexOf(plugin) + 1,
  });
  const syncPlugin = ({ uuid }: NodePlugin): void => {
    for (const node of fleet.nodes)
      if (node.pluginUuid === uuid && node.condition === 'connected') recordNodeCommand(node, 'sync plugin');
  };

  router.registerRoute(
    { method: 'post', path: '/node-plugins', scope: 'node-plugins:create', status: 201 },
    (request) =>
      renderPlugin(fleet.addRecord(plugins, { ...nameBody.parse(request.body), pluginConfig: {} })),
  );

  router.registerRoute(
    { method: 'patch', path: '/node-plugins', scope: 'node-plugins:update' },
    (request) => {
      const body = pluginUpdate.parse(request.body);
      return renderPlugin(Object.assign(requirePlugin(body.uuid), body));
    },
  );

  router.registerRoute(
    { method: 'delete', path: '/node-plugins/:uuid', scope: 'node-plugins:delete', status: 204 },
    (request) => {
      plugins.splice(plugins.indexOf(requirePlugin(parseUuidParam(request))), 1);
    },
  );

  router.registerRoute(
    { method: 'post', path: '/node-plugins/actions/sync', scope: 'node-plugins:sync', status: 202 },
    (request) => syncPlugin(requirePlugin(uuidBody.parse(request.body).uuid)),
  );

  router.registerRoute(
    {
      method: 'post',
      path: '/node-plugins/shared-lists/actions/sync',
      scope: 'node-plugins:shared-lists-sync',
      status: 202,
    },
    (request) => {
      const { name } = nameBody.parse(request.body);
      if (!fleet.sharedLists.some((list) => list.name === name)) throwPanelError('sharedListNotFound');
      plugins
        .filter(({ pluginConfig }) => JSON.stringify(pluginConfig).includes(`"ext:${name}"`))
        .forEach(syncPlugin);
    },
  );
}
