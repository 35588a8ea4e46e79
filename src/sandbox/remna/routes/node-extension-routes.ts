import * as z from 'zod';
import type { NodePlugin } from '../fleet/fleet-records.js';
import type { Fleet } from '../fleet/fleet.js';
import type { PanelRouter } from '../http/panel-router.js';
import { parseUuidParam } from '../http/request-fields.js';
import { PanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

const newList = z.object({
  name: z.string().regex(/^[\w-]{2,255}$/),
  config: z.object({ type: z.string(), items: z.array(z.string()) }),
});

const newIntegration = z.object({
  name: z.string().min(2),
  description: z.string().nullable().default(null),
  config: z.record(z.string(), z.unknown()),
});

export function registerNodeExtensionRoutes(router: PanelRouter, { fleet }: PanelState): void {
  router.registerRoute(
    { method: 'get', path: '/node-integrations', scope: 'node-integrations:list' },
    () => ({
      total: fleet.integrations.length,
      nodeIntegrations: fleet.integrations,
    }),
  );

  router.registerRoute(
    { method: 'get', path: '/node-plugins/shared-lists', scope: 'node-plugins:shared-lists-list' },
    () => ({
      total: fleet.sharedLists.length,
      sharedLists: fleet.sharedLists.map(({ name, type, items }) => ({
        name,
        type,
        itemsCount: items.length,
      })),
    }),
  );

  router.registerRoute(
    {
      method: 'post',
      path: '/node-plugins/shared-lists',
      scope: 'node-plugins:shared-lists-create',
      status: 201,
    },
    (request) => {
      const list = newList.parse(request.body);
      fleet.sharedLists.push({ name: list.name, ...list.config });
      return list;
    },
  );

  router.registerRoute(
    { method: 'get', path: '/node-plugins/shared-lists/:name', scope: 'node-plugins:shared-lists-get' },
    (request) => {
      const list = fleet.sharedLists.find(({ name }) => name === request.params.name);
      if (!list) throw new PanelError('sharedListNotFound');
      return { name: list.name, config: { type: list.type, items: list.items } };
    },
  );

  router.registerRoute(
    { method: 'post', path: '/node-integrations', scope: 'node-integrations:create', status: 201 },
    (request) => fleet.addRecord(fleet.integrations, newIntegration.parse(request.body)),
  );

  registerPluginRoutes(router, fleet);
}

function registerPluginRoutes(router: PanelRouter, { plugins }: Fleet): void {
  const renderPlugins = (): (NodePlugin & { viewPosition: number })[] =>
    plugins.map((plugin, index) => ({ ...plugin, viewPosition: index + 1 }));

  router.registerRoute({ method: 'get', path: '/node-plugins', scope: 'node-plugins:list' }, () => ({
    total: plugins.length,
    nodePlugins: renderPlugins().map((plugin) => ({ ...plugin, pluginConfig: null })),
  }));

  router.registerRoute(
    { method: 'get', path: '/node-plugins/:uuid', scope: 'node-plugins:get' },
    (request) => {
      const requestedUuid = parseUuidParam(request);
      const plugin = renderPlugins().find(({ uuid }) => uuid === requestedUuid);
      if (!plugin) throw new PanelError('pluginNotFound');
      return plugin;
    },
  );
}
