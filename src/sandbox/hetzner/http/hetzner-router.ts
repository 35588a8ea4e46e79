import { type Request, Router } from 'express';
import { HetznerError } from '../hetzner-error.js';
import type { HetznerState } from '../hetzner-state.js';
import { findByIdOrName, type NamedRow, requireById } from '../project/table.js';
import { type ListableRow, listPage } from './listing.js';

type Method = 'get' | 'post' | 'put' | 'delete';

/** Returns the response body, or `undefined` for a 204. */
export type HetznerHandler = (request: Request) => object | void;

export interface CollectionOptions<Row> {
  /** Query parameters, in addition to `name`, that filter on the field of the same name. */
  filters?: string[];
  view?: (row: Row) => object;
  /** Whether the path accepts a name in place of the id. */
  isFoundByName?: boolean;
}

export class HetznerRouter {
  readonly express: Router = Router({ caseSensitive: true, strict: true });
  /** The registered routes, formatted as `GET /servers/:id`. */
  readonly routeNames: string[] = [];

  constructor(private readonly state: HetznerState) {}

  registerRoute(
    method: Method,
    path: string,
    handle: HetznerHandler,
    status = method === 'post' ? 201 : 200,
  ): void {
    this.routeNames.push(`${method.toUpperCase()} ${path}`);
    this.express[method](path, (request, response) => {
      this.state.actions.finishUnpolledActions();
      request.body ??= {};
      const body = handle(request);
      if (body === undefined) response.status(204).end();
      else response.status(status).json(body);
    });
  }

  /** Registers the list route and the get-by-id route of the resource type `singular`. */
  registerCollection<Row extends ListableRow & NamedRow>(
    singular: string,
    allRows: readonly Row[],
    options: CollectionOptions<Row> = {},
  ): void {
    const { filters = [], view = (row: Row): object => row, isFoundByName = false } = options;
    const plural = `${singular}s`;
    this.registerRoute('get', `/${plural}`, ({ query }) => {
      const { rows, pagination } = listPage(allRows, query, ['name', ...filters], this.state.maxPageSize);
      return { [plural]: rows.map(view), meta: { pagination } };
    });
    this.registerRoute('get', `/${plural}/:id`, ({ params: { id } }) => {
      const row = isFoundByName ? findByIdOrName(allRows, id) : requireById(allRows, id);
      if (!row) throw new HetznerError('not_found');
      return { [singular]: view(row) };
    });
  }
}
