import { type Request, type RequestHandler, Router } from 'express';
import type { ApiTokens, RouteScope } from '../api-tokens.js';
import { PanelError } from '../panel-error.js';
import { HttpError } from './error-handlers.js';

export interface PanelRoute {
  method: 'get' | 'post' | 'patch' | 'delete';
  /** Relative to `/api`. */
  path: string;
  /** `<resource>:<endpoint>`, the narrowest scope that authorises the route. */
  scope: `${string}:${string}`;
  /** Defaults to `read` for GET and to `write` otherwise. */
  kind?: RouteScope['kind'];
  /** Defaults to 200. */
  status?: number;
}

/** Returns the value of `response`, or `undefined` for an empty body. */
export type PanelHandler = (request: Request) => object | void;

/** Checks tokens route by route, because a missing route is 404 even without a token. */
export class PanelRouter {
  readonly express: Router = Router();

  constructor(private readonly tokens: ApiTokens) {}

  registerRoute(registerRoute: PanelRoute, handle: PanelHandler): void {
    this.express[registerRoute.method](
      registerRoute.path,
      this.requireScope(parseRouteScope(registerRoute)),
      (request, response) => {
        const payload = handle(request);
        response.status(registerRoute.status ?? 200);
        if (payload === undefined) response.end();
        else response.json({ response: payload });
      },
    );
  }

  registerAdminRoute(path: string): void {
    this.express.get(path, (request) => {
      this.requireIssuedToken(request);
      throw new PanelError('adminOnly');
    });
  }

  private requireScope(scope: RouteScope): RequestHandler {
    return (request, _response, next) => {
      if (!this.tokens.hasScope(this.requireIssuedToken(request), scope)) {
        throw new HttpError(403, { message: 'Forbidden resource', error: 'Forbidden', statusCode: 403 });
      }
      next();
    };
  }

  private requireIssuedToken(request: Request): string {
    const token = /^Bearer\s+(\S+)/i.exec(request.get('authorization') ?? '')?.[1] ?? '';
    if (!this.tokens.wasIssued(token)) throw new HttpError(401, { message: 'Unauthorized', statusCode: 401 });
    return token;
  }
}

function parseRouteScope({ scope, kind, method }: PanelRoute): RouteScope {
  const [resource = '', endpoint = ''] = scope.split(':');
  return { resource, endpoint, kind: kind ?? (method === 'get' ? 'read' : 'write') };
}
