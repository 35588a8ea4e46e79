import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import * as z from 'zod';
import { createExcerpt } from '../../redaction/visible-text.js';
import { Settings } from '../../settings/settings.js';
import { Store } from '../../store/store.js';
import { CachedValue } from '../../upstream/cached-value.js';
import type { HttpResponse } from '../../upstream/http-transport.js';
import { type Page, type PageRequest, readPage } from '../../upstream/page.js';
import { defineRoute, type Operation, type Route, type RouteRequest } from '../../upstream/route.js';
import { isSafeToResend } from '../../upstream/retry.js';
import { type Diagnosis, isHtml, UpstreamClient } from '../../upstream/upstream-client.js';
import { type FailureReason, hasFailureReason, type UpstreamError } from '../../upstream/upstream-error.js';
import { isShmError } from './shm-error-format.js';
import { createRowPredicate, type Filter, serializeFilter } from './shm-filter.js';
import { ShmSession } from './shm-session.js';
import type { ShmTable } from './shm-table.js';
import { numeric } from './shm-values.js';

export interface ListRequest extends Filter, Pick<RouteRequest, 'query' | 'fresh'> {
  /** Newest first by the table's key unless stated. */
  sort?: { field?: string; direction: 'asc' | 'desc' };
}

const DEFAULT_ZONE = 'Europe/Moscow';
/** Far above one client's row count. Larger reads must use `IdScan`. */
const MAX_ROWS = 20_000;

const TIME_ZONE_PROBE = defineRoute('GET /admin/config/_shm', z.unknown());
const ENVELOPE = z.object({ data: z.array(z.unknown()), TZ: z.string().nullish() });
const LIST_ENVELOPE = ENVELOPE.extend({ items: numeric });
const ERROR_BODY = z.union([
  z.object({ error: z.unknown().nonoptional(), status: numeric.optional() }),
  z.object({ msg: z.string() }),
]);

/** Handles SHM's sessions and response envelope, and validates list responses against the request's filter. */
@Injectable()
export class ShmClient implements OnApplicationShutdown {
  private readonly upstream: UpstreamClient;
  private readonly session: ShmSession;
  private readonly configuredZone: string | undefined;
  /** The time zone in SHM's latest response. */
  reportedZone: string | undefined;
  /** Concurrent first calls share one request. */
  private readonly zoneProbe = new CachedValue(() => this.call(TIME_ZONE_PROBE));

  constructor(settings: Settings, store: Store) {
    // Without SHM its tools are refused by a guard, so these placeholders are never used.
    const { SHM_BASE_URL: baseUrl = 'http://shm.invalid', SHM_ADMIN_AUTH = { authorization: '' } } =
      settings.values;
    this.upstream = new UpstreamClient(
      {
        system: 'shm',
        baseUrl,
        headers: settings.values.SHM_HEADERS,
        diagnose: diagnoseError,
        isBackendError: isShmError,
      },
      settings,
    );
    this.session = new ShmSession(SHM_ADMIN_AUTH, this.upstream, store, baseUrl);
    this.configuredZone = settings.values.HQ_MCP_SHM_TZ;
  }

  get zone(): string {
    return this.configuredZone ?? this.reportedZone ?? DEFAULT_ZONE;
  }

  /** The zone for dates in filters. Before SHM's first response, it costs a request. */
  async resolveZone(): Promise<string> {
    if (!this.configuredZone && !this.reportedZone) await this.zoneProbe.getValue({ refresh: true });
    return this.zone;
  }

  /** For a route that is not a table. Its `responseSchema` describes the envelope's `data`. */
  async call<Answer>(targetRoute: Route<Answer>, request: RouteRequest = {}): Promise<Answer> {
    const { data } = this.decodeEnvelope(targetRoute, await this.sendRequest(targetRoute, request), ENVELOPE);
    return this.upstream.validateBody(targetRoute, data, targetRoute.responseSchema);
  }

  async callWithoutCredentials<Answer>(targetRoute: Route<Answer>): Promise<Answer> {
    return this.upstream.validateBody(
      targetRoute,
      this.decodeEnvelope(targetRoute, await this.upstream.sendRequest(targetRoute), ENVELOPE).data,
      targetRoute.responseSchema,
    );
  }

  /** For a route whose response has no envelope. */
  async callForText(operation: Operation, request: RouteRequest): Promise<string> {
    const response = await this.sendRequest(operation, request);
    if (isHtml(response))
      throw this.upstream.createError(
        operation,
        'unexpected_answer',
        `HTTP ${response.status} with an HTML page`,
      );
    return response.text;
  }

  /** Reads a complete page, with several requests if SHM returns fewer rows than `limit`. */
  listRows<Row>(table: ShmTable<Row>, request: ListRequest & PageRequest): Promise<Page<Row>> {
    return readPage(
      {
        fetch: (offset, limit) => this.fetchPage(table, { ...request, offset, limit }),
        identify: (row) => table.identify(row),
        incomplete: (detail) => this.createError(table, 'incomplete', detail),
      },
      request,
    );
  }

  /** Returns every matching row, and throws if more than `MAX_ROWS` match. */
  async listAllRows<Row>(table: ShmTable<Row>, request: ListRequest = {}): Promise<Row[]> {
    const { rows, total } = await this.listRows(table, { ...request, limit: MAX_ROWS });
    if (total > rows.length)
      throw this.createError(table, 'incomplete', `${total} rows match, and at most ${MAX_ROWS} are read`);
    return rows;
  }

  /** Sends one request, which may return fewer rows than `limit`. */
  async fetchPage<Row>(
    table: ShmTable<Row>,
    { limit, offset, sort, query, fresh, ...filter }: ListRequest & PageRequest,
  ): Promise<Page<Row>> {
    const paging = {
      limit,
      offset: offset || undefined,
      sort_field: sort?.field,
      sort_direction: sort?.direction,
    };
    const response = await this.sendRequest(table, {
      query: { ...query, filter: serializeFilter(filter), ...paging },
      fresh,
    });
    const { data, items } = this.decodeEnvelope(table, response, LIST_ENVELOPE);
    const rows = this.upstream.validateBody(table, data, table.getRowsSchema(this.zone));
    if (!data.every(createRowPredicate(filter)))
      throw this.createError(table, 'filter_ignored', 'it returned rows that do not match the filter');
    // This is also how SHM reports a query that failed.
    if (rows.length === 0 && items > (offset ?? 0))
      throw this.createError(
        table,
        'incomplete',
        `it returned 0 rows at offset=${offset ?? 0}, but items=${items}`,
      );
    return { rows, total: items };
  }

  createError(operation: Operation, reason: FailureReason, detail: string): UpstreamError {
    return this.upstream.createError(operation, reason, detail);
  }

  onApplicationShutdown(): Promise<void> {
    return this.upstream.closePool();
  }

  /** Renews the session after a 401. A write is resent only if that 401 is SHM's own. */
  private async sendRequest(
    operation: Operation,
    request: RouteRequest,
    renewalCount = 2,
  ): Promise<HttpResponse> {
    const headers = await this.session.getHeaders();
    try {
      return await this.upstream.sendRequest(operation, request, headers);
    } catch (error) {
      const isSessionRejected =
        hasFailureReason(error, 'credentials_rejected') && error.failure.status === 401;
      if (
        isSessionRejected &&
        this.session.recordRejection(headers) &&
        renewalCount > 0 &&
        isSafeToResend(operation, error)
      )
        return this.sendRequest(operation, request, renewalCount - 1);
      throw error;
    }
  }

  private decodeEnvelope<T extends z.infer<typeof ENVELOPE>>(
    operation: Operation,
    response: HttpResponse,
    envelope: z.ZodType<T>,
  ): T {
    const decoded = this.upstream.decodeResponse(operation, response, envelope);
    this.reportedZone = decoded.TZ || this.reportedZone;
    return decoded;
  }
}

function diagnoseError(status: number, body: unknown): Diagnosis | undefined {
  const { data } = ERROR_BODY.safeParse(body);
  if (!data) return undefined;
  const message = 'msg' in data ? data.msg : data.error;
  const detail = createExcerpt(typeof message === 'string' ? message : JSON.stringify(message), 200);
  if (status === 401 || status === 403) return { reason: 'credentials_rejected', detail };
  if (status === 404) return { reason: detail === 'Method not found' ? 'route_absent' : 'not_found', detail };
  return { reason: 'rejected', detail };
}
