import express, { type Express } from 'express';
import { createErrorHandler, handleUnknownRoute } from './http/error-handlers.js';
import { PanelRouter } from './http/panel-router.js';
import { requireProxy } from './http/require-proxy.js';
import type { PanelState } from './panel-state.js';
import { registerActivityRoutes } from './routes/activity-routes.js';
import { registerDeviceRoutes } from './routes/device-routes.js';
import { registerHostRoutes } from './routes/host-routes.js';
import { registerInfraBillingRoutes } from './routes/infra-billing-routes.js';
import { registerNodeRoutes } from './routes/node-routes.js';
import { registerNodeExtensionRoutes } from './routes/node-extension-routes.js';
import { registerNodeWriteRoutes } from './routes/node-write-routes.js';
import { registerPluginWriteRoutes } from './routes/plugin-write-routes.js';
import { registerProfileRoutes } from './routes/profile-routes.js';
import { registerSquadRoutes } from './routes/squad-routes.js';
import { registerSubscriptionSettingsRoutes } from './routes/subscription-settings-routes.js';
import { registerSystemRoutes } from './routes/system-routes.js';
import { registerTorrentRoutes } from './routes/torrent-routes.js';
import { registerUserActionRoutes } from './routes/user-action-routes.js';
import { registerUserListRoutes } from './routes/user-list-routes.js';
import { registerUserLookupRoutes } from './routes/user-lookup-routes.js';
import { registerUserWriteRoutes } from './routes/user-write-routes.js';

// The list routes come before the look-ups, or `users/stream` would be read as a user id. Likewise
// the torrent reports come before the plugins.
const ROUTE_GROUPS: ((router: PanelRouter, state: PanelState) => void)[] = [
  registerUserListRoutes,
  registerUserLookupRoutes,
  registerUserWriteRoutes,
  registerUserActionRoutes,
  registerDeviceRoutes,
  registerActivityRoutes,
  registerNodeRoutes,
  registerNodeWriteRoutes,
  registerHostRoutes,
  registerSquadRoutes,
  registerProfileRoutes,
  registerTorrentRoutes,
  registerNodeExtensionRoutes,
  registerPluginWriteRoutes,
  registerInfraBillingRoutes,
  registerSubscriptionSettingsRoutes,
  registerSystemRoutes,
];

/** Serve it with Node's default header size limit, which returns 431 for an oversized URL as the real panel does. */
export function createPanelApp(state: PanelState): Express {
  const router = new PanelRouter(state.tokens);
  for (const register of ROUTE_GROUPS) register(router, state);

  return express()
    .disable('x-powered-by')
    .use(requireProxy)
    .use(express.json({ limit: '100mb' }))
    .use((_request, _response, next) => {
      state.scheduler.runDueJobs();
      next();
    })
    .use('/api', router.express)
    .use(handleUnknownRoute)
    .use(createErrorHandler(state.clock));
}
