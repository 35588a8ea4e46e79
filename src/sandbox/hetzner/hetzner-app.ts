import express, { type Express } from 'express';
import type { HetznerState } from './hetzner-state.js';
import { createAuthMiddleware } from './http/authenticate.js';
import { handleErrors, handleUnknownRoute } from './http/error-handlers.js';
import { HetznerRouter } from './http/hetzner-router.js';
import { registerDeletionRoutes } from './routes/deletion-routes.js';
import { registerFirewallRoutes } from './routes/firewall-routes.js';
import { registerMetricsRoutes } from './routes/metrics-routes.js';
import { registerPrimaryIpRoutes } from './routes/primary-ip-routes.js';
import { registerReadOnlyRoutes } from './routes/read-only-routes.js';
import { registerServerActionRoutes } from './routes/server-action-routes.js';
import { registerServerRoutes } from './routes/server-routes.js';
import { registerVolumeRoutes } from './routes/volume-routes.js';
import { registerZoneRoutes } from './routes/zone-routes.js';

export const HETZNER_API_PATH = '/v1';

const ROUTE_GROUPS: ((router: HetznerRouter, state: HetznerState) => void)[] = [
  registerServerRoutes,
  registerServerActionRoutes,
  registerMetricsRoutes,
  registerFirewallRoutes,
  registerVolumeRoutes,
  registerPrimaryIpRoutes,
  registerZoneRoutes,
  registerDeletionRoutes,
  registerReadOnlyRoutes,
];

export function createHetznerRouter(state: HetznerState): HetznerRouter {
  const router = new HetznerRouter(state);
  for (const register of ROUTE_GROUPS) register(router, state);
  return router;
}

/** A route of the real API that is not simulated returns `not_simulated`, because `not_found` would imply a missing resource. */
export function createHetznerApp(state: HetznerState): Express {
  return express()
    .disable('x-powered-by')
    .use(createAuthMiddleware(state))
    .use(express.json())
    .use(HETZNER_API_PATH, createHetznerRouter(state).express)
    .use(handleUnknownRoute)
    .use(handleErrors);
}
