import * as z from 'zod';
import type { PanelRouter } from '../http/panel-router.js';
import { parseUuidParam } from '../http/request-fields.js';
import { throwPanelError } from '../panel-error.js';
import type { PanelState } from '../panel-state.js';

export function registerPageConfigRoutes(router: PanelRouter, { pageConfigs, snippets }: PanelState): void {
  router.registerRoute(
    { method: 'get', path: '/subscription-page-configs', scope: 'subscription-page-configs:list' },
    () => ({
      total: pageConfigs.length,
      configs: pageConfigs.map((page) => ({ ...page, config: null })),
    }),
  );

  router.registerRoute(
    { method: 'get', path: '/subscription-page-configs/:uuid', scope: 'subscription-page-configs:get' },
    (request) =>
      pageConfigs.find(({ uuid }) => uuid === parseUuidParam(request)) ??
      throwPanelError('pageConfigNotFound'),
  );

  router.registerRoute({ method: 'get', path: '/snippets', scope: 'snippets:list' }, () => ({
    total: snippets.length,
    snippets,
  }));

  router.registerRoute(
    { method: 'post', path: '/snippets', scope: 'snippets:create', status: 201 },
    (request) => {
      snippets.push(z.object({ name: z.string(), snippet: z.array(z.looseObject({})) }).parse(request.body));
      return { total: snippets.length, snippets };
    },
  );
}
