import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import * as z from 'zod';
import { Settings } from '../../settings/settings.js';
import { CallScope } from '../../upstream/call-scope.js';
import type { Operation, Route, RouteRequest } from '../../upstream/route.js';
import { UpstreamClient } from '../../upstream/upstream-client.js';
import { type FailureReason, hasFailureReason, type UpstreamError } from '../../upstream/upstream-error.js';
import { diagnoseError, isHetznerError } from './hetzner-errors.js';

const PAGINATION = z.object({ next_page: z.int().nullable(), total_entries: z.int().nullish() });

/** The paging fields of a list result. */
export const LIST_METADATA = z.lazy(() =>
  z.object({
    returned: z.number(),
    truncated: z.boolean().describe('Whether more rows follow'),
    pagination: z
      .object({
        page: z.number(),
        per_page: z.number(),
        next_page: z.number().nullable(),
        total_entries: z.number().nullable(),
      })
      .describe('To continue, request next_page with the same per_page'),
  }),
);

export interface ListPage<Row> {
  rows: Row[];
  pagination: z.infer<typeof PAGINATION>;
}

export interface PagedRows<Row> extends Omit<z.infer<typeof LIST_METADATA>, 'returned'> {
  rows: Row[];
}

interface PaginationLimits {
  items: number;
  pages: number;
  ms: number;
}

const MAX_PER_PAGE = 50;
const DEFAULT_PER_PAGE = 25;
const MAX_RESENDS = 3;
/** The rest of the call's timeout is reserved for returning the pages that were read. */
const PAGE_TIMEOUT_FRACTION = 0.9;
const FULL_LIST_LIMITS: PaginationLimits = { items: Infinity, pages: 200, ms: Infinity };

/** Handles Hetzner's error codes, rate limit and page-number pagination. */
@Injectable()
export class HetznerClient implements OnApplicationShutdown {
  private readonly upstream: UpstreamClient;
  private readonly limits: PaginationLimits;

  constructor(settings: Settings) {
    const { values } = settings;
    this.limits = {
      items: values.PAGINATION_MAX_ITEMS,
      pages: values.PAGINATION_MAX_PAGES,
      ms: values.PAGINATION_TIMEOUT_MS,
    };
    this.upstream = new UpstreamClient(
      {
        system: 'hetzner',
        // Without a token its tools are refused by a guard, so this placeholder is never used.
        baseUrl: settings.hasBackend('hetzner') ? values.HETZNER_API_BASE : 'http://hetzner.invalid',
        headers: { authorization: `Bearer ${values.HETZNER_API_TOKEN}` },
        diagnose: diagnoseError,
        isBackendError: isHetznerError,
        timeoutMs: values.HTTP_TIMEOUT_MS,
        backOff: { retries: MAX_RESENDS, maxDelayMs: values.HTTP_MAX_RETRY_DELAY_MS, codes: ['conflict'] },
      },
      settings,
    );
  }

  async callRoute<Body>(route: Route<Body>, request: RouteRequest = {}): Promise<Body> {
    return this.upstream.decodeResponse(
      route,
      await this.upstream.sendRequest(route, request),
      route.responseSchema,
    );
  }

  /** Fetches the page `query.page` or, without one, as many pages as the PAGINATION_ settings allow. */
  listRows<Row>(route: Route<ListPage<Row>>, request: RouteRequest = {}): Promise<PagedRows<Row>> {
    const { page, per_page } = request.query ?? {};
    return page === undefined
      ? this.fetchPages(
          route,
          request,
          1,
          Number(per_page ?? Math.min(MAX_PER_PAGE, this.limits.items)),
          this.limits,
        )
      : this.fetchPages(route, request, Number(page), Number(per_page ?? DEFAULT_PER_PAGE), {
          ...FULL_LIST_LIMITS,
          pages: 1,
        });
  }

  /** Fetches every row, and throws instead of truncating. */
  async listAllRows<Row>(route: Route<ListPage<Row>>, request: RouteRequest = {}): Promise<Row[]> {
    const { rows, truncated } = await this.fetchPages(route, request, 1, MAX_PER_PAGE, FULL_LIST_LIMITS);
    if (truncated)
      throw this.createError(
        route,
        'incomplete',
        `the list has more than the ${rows.length} rows that could be read`,
      );
    return rows;
  }

  createError(operation: Operation, reason: FailureReason, detail: string): UpstreamError {
    return this.upstream.createError(operation, reason, detail);
  }

  onApplicationShutdown(): Promise<void> {
    return this.upstream.closePool();
  }

  private async fetchPages<Row>(
    route: Route<ListPage<Row>>,
    request: RouteRequest,
    firstPage: number,
    per_page: number,
    limits: PaginationLimits,
  ): Promise<PagedRows<Row>> {
    const deadline = Date.now() + limits.ms;
    const rows: Row[] = [];
    let totalEntries: number | null = null;
    for (let page = firstPage; ; page++) {
      const requestedAt = Date.now();
      const fetchPage = (): Promise<ListPage<Row>> =>
        this.callRoute(route, { ...request, query: { ...request.query, page, per_page } });
      const mayTruncate = page > firstPage && Number.isFinite(deadline);
      const response = await (mayTruncate ? fetchBeforeDeadline(fetchPage, deadline) : fetchPage());
      if (!response)
        return {
          rows,
          truncated: true,
          pagination: { page: page - 1, per_page, next_page: page, total_entries: totalEntries },
        };
      const { next_page, total_entries = null } = response.pagination;
      totalEntries = total_entries;
      rows.push(...response.rows);
      const problem = findPaginationProblem(rows, response, page, firstPage === 1);
      if (problem) throw this.createError(route, 'incomplete', problem);

      const exceedsItemLimit = rows.length > limits.items;
      const hasTime =
        Date.now() < deadline && CallScope.getCurrent().remainingMs > 2 * (Date.now() - requestedAt);
      if (next_page !== null && rows.length < limits.items && page - firstPage + 1 < limits.pages && hasTime)
        continue;
      return {
        rows: rows.slice(0, limits.items),
        truncated: exceedsItemLimit || next_page !== null,
        pagination: { page, per_page, next_page: exceedsItemLimit ? page : next_page, total_entries },
      };
    }
  }
}

/** Null when the request times out, at `deadline` or earlier. */
async function fetchBeforeDeadline<Page>(
  fetchPage: () => Promise<Page>,
  deadline: number,
): Promise<Page | null> {
  const { remainingMs, signal } = CallScope.getCurrent();
  const timeoutMs = Math.min(deadline - Date.now(), remainingMs * PAGE_TIMEOUT_FRACTION);
  try {
    return await CallScope.runInScope({ timeoutMs, signal }, fetchPage);
  } catch (error) {
    if (hasFailureReason(error, 'timeout')) return null;
    throw error;
  }
}

/** A concurrent insert or delete shifts the pages, which then skip or repeat rows. */
function findPaginationProblem(
  rows: unknown[],
  lastPage: ListPage<unknown>,
  page: number,
  isFromStart: boolean,
): string | undefined {
  const { next_page, total_entries } = lastPage.pagination;
  const ids = (rows as { id?: number | string; type?: string }[]).flatMap(({ id, type }) =>
    id === undefined ? [] : `${type} ${id}`,
  );
  if (new Set(ids).size < ids.length) return `page ${page} repeated earlier rows`;
  if (next_page !== null)
    return next_page === page + 1 && lastPage.rows.length > 0
      ? undefined
      : `page ${page} has ${lastPage.rows.length} rows and next_page=${next_page}`;
  return isFromStart && rows.length !== (total_entries ?? rows.length)
    ? `received ${rows.length} rows, but total_entries=${total_entries}`
    : undefined;
}

/** Parses a list response, `{<field>: [...], meta}`, into a page. */
export function createPageSchema<Row>(field: string, row: z.ZodType<Row>): z.ZodType<ListPage<Row>> {
  return z
    .object({ meta: z.object({ pagination: PAGINATION }) })
    .and(z.object({ [field]: z.array(row) }))
    .transform((response) => ({ rows: response[field] as Row[], pagination: response.meta.pagination }));
}

/** Parses a response into the value of its `field`. */
export function createFieldSchema<Value>(field: string, value: z.ZodType<Value>): z.ZodType<Value> {
  return z.object({ [field]: value }).transform((response) => response[field] as Value);
}
