import express, { type Express, type RequestHandler } from 'express';
import { createApiError } from './http/responses.js';
import { sendResponse, ShmRouter } from './http/shm-router.js';
import { registerAccountRoutes } from './routes/accounts.js';
import { registerCatalogueRoutes } from './routes/catalogue.js';
import { registerClientBillingRoutes } from './routes/client-billing.js';
import { registerClientProfileRoutes } from './routes/client-profile.js';
import { registerClientRoutes } from './routes/clients.js';
import { registerPaymentRoutes } from './routes/payments.js';
import { registerPromoRoutes } from './routes/promos.js';
import { registerServerRoutes } from './routes/servers.js';
import { registerServiceActionRoutes } from './routes/service-actions.js';
import { registerServiceRoutes } from './routes/services.js';
import { registerSignInRoutes } from './routes/sign-in.js';
import { registerSpoolRoutes } from './routes/spool.js';
import { registerStorageRoutes } from './routes/storage.js';
import { registerSystemRoutes } from './routes/system.js';
import { registerTemplateRoutes } from './routes/templates.js';
import type { ShmState } from './shm-state.js';

export const SHM_API_PATH = '/shm/v1';

const MAX_URL_LENGTH = 8177;

const ROUTE_GROUPS = [
  registerSystemRoutes,
  registerSignInRoutes,
  registerClientRoutes,
  registerAccountRoutes,
  registerClientProfileRoutes,
  registerClientBillingRoutes,
  registerPaymentRoutes,
  registerPromoRoutes,
  registerServiceRoutes,
  registerServiceActionRoutes,
  registerCatalogueRoutes,
  registerServerRoutes,
  registerTemplateRoutes,
  registerSpoolRoutes,
  registerStorageRoutes,
];

const rejectLongUrls: RequestHandler = (request, response, next) => {
  if (request.originalUrl.length <= MAX_URL_LENGTH) return next();
  const text = '<html><body><h1>414 Request-URI Too Large</h1></body></html>';
  sendResponse(response, { status: 414, contentType: 'text/html', text });
};

export function createShmApp(shm: ShmState): Express {
  const router = new ShmRouter(shm);
  for (const register of ROUTE_GROUPS) register(router);
  return express()
    .disable('x-powered-by')
    .use(rejectLongUrls, express.text({ type: () => true, limit: '10mb' }))
    .use(SHM_API_PATH, router.express)
    .use((_request, response) => sendResponse(response, createApiError(404, 'Method not found').response));
}
