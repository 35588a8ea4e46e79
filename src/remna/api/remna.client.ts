import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import * as z from 'zod';
import { createExcerpt } from '../../redaction/visible-text.js';
import { Settings } from '../../settings/settings.js';
import { type Page, type PageRequest, readPage } from '../../upstream/page.js';
import type { Operation, Route, RouteRequest } from '../../upstream/route.js';
import { type Diagnosis, UpstreamClient } from '../../upstream/upstream-client.js';
import type { FailureReason, UpstreamError } from '../../upstream/upstream-error.js';
import { isRemnaError } from './remna-error-format.js';

/** Without both, the panel closes the socket without a response. A reverse proxy sets its own. */
const FORWARDED_HEADERS = { 'x-forwarded-for': '127.0.0.1', 'x-forwarded-proto': 'https' };

const ENVELOPE = z.object({ response: z.unknown().nonoptional() }).optional();
const ERROR_BODY = z
  .object({
    message: z.string(),
    statusCode: z.number().optional(),
    errorCode: z.string().optional(),
    errors: z.array(z.object({ path: z.array(z.unknown()), message: z.string() })).optional(),
  })
  .refine((body) => body.statusCode ?? body.errorCode);

export interface PagedRequest<Row> extends RouteRequest, PageRequest {
  getRowId(row: Row): unknown;
  /** Verifies the filter. The panel ignores an unknown filter and returns all rows. */
  matchesFilter?(row: Row): boolean;
}

/** Handles the panel's conventions: the `response` envelope, its two kinds of 404, and `start`/`size` paging. */
@Injectable()
export class RemnaClient implements OnApplicationShutdown {
  private readonly upstream: UpstreamClient;

  constructor(settings: Settings) {
    // Without a panel its tools are refused by a guard, so this placeholder is never used.
    const {
      REMNA_BASE_URL: baseUrl = 'http://remna.invalid',
      REMNA_API_TOKEN,
      REMNA_HEADERS,
    } = settings.values;
    const headers = { ...FORWARDED_HEADERS, ...REMNA_HEADERS, authorization: `Bearer ${REMNA_API_TOKEN}` };
    this.upstream = new UpstreamClient(
      { system: 'remna', baseUrl, headers, diagnose: diagnoseErrorResponse, isBackendError: isRemnaError },
      settings,
    );
  }

  /** The route's `responseSchema` describes what is inside `response`, which is `undefined` for a 202 or 204. */
  async call<Answer>(route: Route<Answer>, request: RouteRequest = {}): Promise<Answer> {
    const envelope = this.upstream.decodeResponse(
      route,
      await this.upstream.sendRequest(route, request),
      ENVELOPE,
    );
    return this.upstream.validateBody(route, envelope?.response, route.responseSchema);
  }

  /** Reads one page, with several requests if the panel limits the page size. */
  listPage<Row>(route: Route<Page<Row>>, request: PagedRequest<Row>): Promise<Page<Row>> {
    const fetch = async (start: number, size: number): Promise<Page<Row>> => {
      const page = await this.call(route, { ...request, query: { ...request.query, start, size } });
      if (page.rows.every((row) => request.matchesFilter?.(row) ?? true)) return page;
      throw this.createError(
        route,
        'filter_ignored',
        `the page at start=${start} includes rows that do not match the filter`,
      );
    };
    const createIncompleteError = (detail: string): Error => this.createError(route, 'incomplete', detail);
    return readPage(
      { fetch, identify: (row) => request.getRowId(row), incomplete: createIncompleteError },
      request,
    );
  }

  createError(operation: Operation, reason: FailureReason, detail: string): UpstreamError {
    return this.upstream.createError(operation, reason, detail);
  }

  onApplicationShutdown(): Promise<void> {
    return this.upstream.closePool();
  }
}

/** Parses a `{total, <field>: [...]}` response into a page. */
export function createPageSchema<Row>(field: string, row: z.ZodType<Row>): z.ZodType<Page<Row>> {
  return z
    .object({ total: z.number(), [field]: z.array(row) })
    .transform((page) => ({ rows: page[field] as Row[], total: page.total as number }));
}

/** Parses the same format for a route without paging. Fewer rows than `total` is a failed read. */
export function createListSchema<Row>(field: string, row: z.ZodType<Row>): z.ZodType<Row[]> {
  return createPageSchema(field, row)
    .refine(({ rows, total }) => rows.length === total, { path: [`all ${field}`] })
    .transform(({ rows }) => rows);
}

function diagnoseErrorResponse(status: number, body: unknown): Diagnosis | undefined {
  const { data } = ERROR_BODY.safeParse(body);
  if (!data) return undefined;
  const fields = (data.errors ?? []).map(({ path, message }) => `${path.join('.')}: ${message}`);
  // A missing route's message repeats the URL, which can hold a customer's identifier.
  const detail = createExcerpt([data.message.replace(/\?.*/s, ''), ...fields].join('; '), 200);
  return { reason: classifyErrorStatus(status, data.errorCode), detail, code: data.errorCode };
}

function classifyErrorStatus(status: number, errorCode: string | undefined): FailureReason {
  if (status === 401) return 'credentials_rejected';
  if (status === 403) return 'scope_denied';
  if (status === 404) return errorCode ? 'not_found' : 'route_absent';
  return 'rejected';
}
