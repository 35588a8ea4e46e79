import { Router, type Request, type Response } from 'express';
import { ADMIN } from '../db/fresh-install.js';
import type { ClientRow } from '../db/rows.js';
import { toNumber, type JsonObject } from '../json.js';
import { isSet, queryPage, type ListQuery, type Page } from '../list/list.js';
import type { ShmState } from '../shm-state.js';
import { authenticateRequest } from './authenticate.js';
import { renderEnvelope } from './envelope.js';
import { applyV3Rules, readParams, requireParams } from './params.js';
import {
  createInternalError,
  createApiError,
  ShmError,
  createUnknownClientError,
  type RawResponse,
  type RouteResult,
} from './responses.js';

export interface RouteOptions {
  anonymous?: boolean;
  required?: readonly string[];
  droppedOnV3?: readonly string[];
}

export type Handler = (params: JsonObject) => RouteResult;
type Method = 'get' | 'post' | 'put' | 'delete';

/** Applies SHM's authentication, parameter rules, `dry_run` and response envelope to every route. */
export class ShmRouter {
  readonly express: Router = Router({ strict: true, caseSensitive: true });

  constructor(readonly shm: ShmState) {}

  get(path: string, handler: Handler, options: RouteOptions = {}): void {
    this.registerRoute('get', path, handler, options);
  }

  post(path: string, handler: Handler, options: RouteOptions = {}): void {
    this.registerRoute('post', path, handler, options);
  }

  put(path: string, handler: Handler, options: RouteOptions = {}): void {
    this.registerRoute('put', path, handler, options);
  }

  delete(path: string, handler: Handler, options: RouteOptions = {}): void {
    this.registerRoute('delete', path, handler, options);
  }

  listPage<Row extends JsonObject>(query: Omit<ListQuery<Row>, 'maxPageSize'>): Page {
    return queryPage({ ...query, maxPageSize: this.shm.maxPageSize });
  }

  /** Routes differ in how they fail on a client that does not exist. */
  requireClient(
    params: JsonObject,
    missingClientError: ShmError = createUnknownClientError(this.shm.isV3),
  ): ClientRow {
    const client = this.shm.clients.getRow(toNumber(params.user_id));
    if (!client) throw missingClientError;
    return client;
  }

  /** A missing, empty or zero `user_id` selects the admin. */
  requireClientOrAdmin(params: JsonObject, missingClientError?: ShmError): ClientRow {
    return this.requireClient(isSet(params.user_id) ? params : { user_id: ADMIN.userId }, missingClientError);
  }

  private registerRoute(method: Method, path: string, handler: Handler, options: RouteOptions): void {
    this.express[method](path, (request, response) => {
      try {
        sendResponse(response, this.handleRequest(request, handler, options));
      } catch (error) {
        sendResponse(response, (error instanceof ShmError ? error : createInternalError()).response);
      }
    });
  }

  private handleRequest(request: Request, handler: Handler, options: RouteOptions): RawResponse {
    if (!options.anonymous && authenticateRequest(this.shm.sessions, request).gid !== 1) {
      throw createApiError(403, 'Permission denied');
    }
    const receivedParams = readParams(request);
    requireParams(receivedParams, options.required ?? []);
    const params = this.shm.isV3 ? applyV3Rules(receivedParams, options.droppedOnV3 ?? []) : receivedParams;
    const runHandler = (): RawResponse =>
      renderEnvelope(handler(params), request.method, receivedParams, this.shm.clock.now());
    return isSet(params.dry_run) ? this.shm.undoLog.runAndRollBack(runHandler) : runHandler();
  }
}

export function sendResponse(response: Response, { status, contentType, text }: RawResponse): void {
  response.writeHead(status, { 'content-type': contentType }).end(text);
}
