import { isEqual, isPlainObject, mapAsync, mapKeys } from 'es-toolkit';
import { REMEDIES } from '../../src/upstream/upstream-error.js';
import { expireCaches } from './caches.js';
import { type Env, type Hq, openHq } from './hq.js';
import { ResponseCache } from './response-cache.js';
import type { Interceptor } from './tap.js';
import { UpstreamTimeoutController } from './upstream-timeouts.js';

const createHtmlFault =
  (status: number): Interceptor =>
  async () => ({
    status,
    body: '<html><body><h1>nginx at proxy.internal.example</h1></body></html>',
    headers: { 'content-type': 'text/html' },
  });

/** Applies `change` in place to the JSON body of a successful response. */
export function rewriteJsonResponse(change: (json: any) => void): Interceptor {
  return async (_, forward) => {
    const response = await forward();
    if (response.status >= 300 || !/^\s*\{/.test(response.body)) return response;
    const json = JSON.parse(response.body);
    change(json);
    return { ...response, body: JSON.stringify(json) };
  };
}

/** Returns the rows of a list that has a total or a cursor. Truncation of a bare array is undetectable. */
function getCountedRows(json: any): any[] {
  const container = json.response ?? json;
  const hasCount = ['items', 'total', 'hasMore'].some((key) => key in container) || 'meta' in json;
  return (hasCount && Object.values(container).find(Array.isArray)) || [];
}

function getResponseObjects(json: any): any[] {
  const container = json.response ?? json.data ?? [];
  const rows = getCountedRows(json);
  return (rows.length > 0 ? rows : [container].flat()).filter(isPlainObject);
}

function createRenameFault(matches: (field: string) => boolean): Interceptor {
  return rewriteJsonResponse((json) => {
    if (!('TZ' in json) && Object.keys(json).length > 1) return;
    for (const row of getResponseObjects(json)) {
      const renamed = mapKeys(row, (_, key) => (matches(String(key)) ? `new_${String(key)}` : key));
      for (const key of Object.keys(row)) delete row[key];
      Object.assign(row, renamed);
    }
  });
}

export const FAULTS: Record<string, Interceptor> = {
  'HTTP 500': async () => ({
    status: 500,
    body: '{"error":"SQL failed at db.internal.example","status":500}',
  }),
  'closed socket': async () => undefined,
  'HTML with 200': createHtmlFault(200),
  'HTML with 404': createHtmlFault(404),
  'renamed fields': createRenameFault(() => true),
  'short page': rewriteJsonResponse((json) => getCountedRows(json).pop()),
  'empty page': rewriteJsonResponse((json) => getCountedRows(json).splice(0)),
  'ignored filter': (request, forward) => {
    for (const name of ['filter', 'filters', 'telegramId', 'cursor']) request.query.delete(name);
    return forward();
  },
  'data:[] with items:1': async () => ({ status: 200, body: '{"data":[],"items":1,"status":200}' }),
};

/** Result paths that hold metadata or vary between calls, and are therefore not compared. */
const METADATA_PATHS =
  /(^|\.)(warnings|degraded|suppressed|next|summary|remedy|error|coverage|scan_id|minutes|checked|unchecked|complete|enriched|tried|as_of|(checked|started|generated)At)(\.|$)/;
const UNKNOWN = [null, undefined, 'unknown', 'indeterminate'];

/** Lists the values in `actual` that differ from `baseline`. Unknown values are allowed; an emptied list is not. */
export function findUnfoundedClaims(actual: any, baseline: any, mayDiffer?: RegExp, path = ''): string[] {
  if (
    UNKNOWN.includes(actual) ||
    METADATA_PATHS.test(path) ||
    mayDiffer?.test(path) ||
    isEqual(actual, baseline)
  )
    return [];
  const isComparable =
    typeof actual === 'object' &&
    typeof baseline === 'object' &&
    baseline !== null &&
    actual.length === baseline.length;
  if (!isComparable)
    return [
      `${path}: ${JSON.stringify(actual)?.slice(0, 120)} instead of ${JSON.stringify(baseline)?.slice(0, 120)}`,
    ];
  return Object.keys(actual).flatMap((key) =>
    findUnfoundedClaims(actual[key], baseline[key], mayDiffer, path ? `${path}.${key}` : key),
  );
}

export interface FaultResult {
  source: string;
  fault: string;
  /** Undefined when the call returned an error. */
  result: any;
  problems: string[];
}

export interface FaultOptions {
  /** Result paths that may change, and sources whose failure may go unreported. */
  mayDiffer?: RegExp;
  /** Sources without which the tool has no result. If any other source fails, it must return a degraded result. */
  requiredSources?: string[];
  /** Also renames each response field individually. */
  eachField?: boolean;
}

/** Without `interceptor`, the request hangs until it times out. */
type Fault = [name: string, interceptor?: Interceptor];

const SESSION_SOURCES = ['POST /user/auth', 'GET /admin/spool/statuses'];

const UPSTREAM_FAILURE = new RegExp(`handler_failed.*\\b(${Object.keys(REMEDIES).join('|')})\\b`, 's');

/** A call may fail only if `source` is required, and then only with an error that names the upstream failure. */
function checkToolError(errorText: string, source: string, { requiredSources = [] }: FaultOptions): string[] {
  if (!requiredSources.includes(source)) return [`the call failed instead of degrading: ${errorText}`];
  return UPSTREAM_FAILURE.test(errorText) ? [] : [`the error names no upstream failure: ${errorText}`];
}

/** Calls `tool` without faults, then once for each fault in each source that the first call read. */
export async function injectSourceFaults(
  baseEnv: Env,
  tool: string,
  args: object,
  options: FaultOptions = {},
): Promise<FaultResult[]> {
  const env = { HQ_MCP_SCAN_LIMIT: '1000', ...baseEnv };
  const { baseline, fields, responses, uncachedSources, expiringSources } = await withHq(env, (hq) =>
    measureBaseline(hq, tool, args),
  );
  expect(baseline.degraded).toEqual([]);

  const injectFault = async (
    hq: Hq,
    source: string,
    fault: string,
    interceptor: Interceptor,
  ): Promise<FaultResult> => {
    if (!uncachedSources.has(source)) expireCaches(hq.app);
    const countRequests = () => hq.taps.flatMap((tap) => tap.listRequests(source)).length;
    const previousRequestCount = countRequests();
    for (const tap of hq.taps) {
      tap.interceptor = (request, forward) => {
        // After a fault in the sign-in, only the backend can tell whether a request is authenticated.
        const replay = async () => responses.findResponse(request) ?? forward();
        const next = SESSION_SOURCES.includes(source) ? forward : replay;
        return request.source === source ? interceptor(request, next) : next();
      };
    }
    const { structuredContent: result, content } = await hq.tryTool(tool, args);
    const problems = result
      ? findUnfoundedClaims(result, baseline, options.mayDiffer)
      : checkToolError(content[0].text, source, options);
    if (countRequests() === previousRequestCount) problems.push('the source was not requested');
    const isUnreported = result?.degraded.length === 0 && isEqual(result.warnings, baseline.warnings);
    if (
      isUnreported &&
      fault === 'HTTP 500' &&
      !SESSION_SOURCES.includes(source) &&
      !options.mayDiffer?.test(source)
    )
      problems.push('the failure is not reported');
    return { source, fault, result, problems: problems.map((problem) => `${source}, ${fault}: ${problem}`) };
  };

  // All tools handle `SESSION_SOURCES` in shared code, so faults are injected there only with `eachField`.
  const sources = [...fields].filter(
    ([source]) => options.eachField || uncachedSources.has(source) || !SESSION_SOURCES.includes(source),
  );
  const runs = sources.flatMap(([source, names]) => {
    const renames = [...names].map((name): Fault => [
      `renamed ${name}`,
      createRenameFault((field) => field === name),
    ]);
    const faults: Fault[] = [...Object.entries(FAULTS), ['timeout'], ...(options.eachField ? renames : [])];
    // A source that an application requests only once needs a new application for each fault.
    const isRepeatable = uncachedSources.has(source) || expiringSources.has(source);
    const groups = isRepeatable ? [faults] : faults.map((fault) => [fault]);
    return groups.map((group) => ({ source, group }));
  });
  const injectFaultGroup = async ({ source, group }: (typeof runs)[number]) => {
    using timeouts = new UpstreamTimeoutController();
    return await withHq({ ...env, ...timeouts.env }, (hq) =>
      mapAsync(
        group,
        ([fault, interceptor = timeouts.hangRequest]) => injectFault(hq, source, fault, interceptor),
        { concurrency: 1 },
      ),
    );
  };
  return (await mapAsync(runs, injectFaultGroup, { concurrency: 8 })).flat();
}

/**
 * Returns the fault-free result and responses, the fields of each source, and the sources that are requested again: by a
 * second call (`uncachedSources`), and after the caches have expired (`expiringSources`).
 */
async function measureBaseline(hq: Hq, tool: string, args: object) {
  const fields = new Map<string, Set<string>>();
  const responses = new ResponseCache();
  let isFirstCall = true;
  for (const tap of hq.taps) {
    tap.interceptor = (request, forward) => {
      const seen = fields.get(request.source) ?? new Set();
      fields.set(request.source, seen);
      return rewriteJsonResponse((json) =>
        getResponseObjects(json).forEach((row) => Object.keys(row).forEach((key) => seen.add(key))),
      )(request, isFirstCall ? async () => responses.recordResponse(request, await forward()) : forward);
    };
  }
  const baseline = await hq.callTool(tool, args);
  isFirstCall = false;
  const uncachedSources = await listRequestedSources(hq, tool, args);
  expireCaches(hq.app);
  const expiringSources = await listRequestedSources(hq, tool, args);
  return { baseline, fields, responses, uncachedSources, expiringSources };
}

async function listRequestedSources(hq: Hq, tool: string, args: object) {
  for (const tap of hq.taps) tap.requests.length = 0;
  await hq.callTool(tool, args);
  return new Set(hq.listRequests().map(({ source }) => source));
}

export function listProblems(faultResults: FaultResult[]) {
  return faultResults.flatMap(({ problems }) => problems);
}

async function withHq<T>(env: Env, use: (hq: Hq) => Promise<T>) {
  const hq = await openHq(env);
  try {
    return await use(hq);
  } finally {
    await hq.close();
  }
}
