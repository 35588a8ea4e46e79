import type { PanelRouter } from '../http/panel-router.js';
import type { PanelState } from '../panel-state.js';
import { registerConnectionRoutes } from './connection-routes.js';
import { registerPageConfigRoutes } from './page-config-routes.js';
import { registerRequestHistoryRoutes } from './request-history-routes.js';
import { registerStatisticsRoutes } from './statistics-routes.js';
import { registerUsageRoutes } from './usage-routes.js';

export function registerActivityRoutes(router: PanelRouter, state: PanelState): void {
  registerUsageRoutes(router, state);
  registerConnectionRoutes(router, state);
  registerRequestHistoryRoutes(router, state);
  registerPageConfigRoutes(router, state);
  registerStatisticsRoutes(router, state);
}
