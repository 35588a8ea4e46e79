const READ_TIMEOUT_MS = 10_000;
/** An approval may apply its plan, and a report may first copy SHM's tables. */
const ACTION_TIMEOUT_MS = 120_000;

/** `code` is the server's, or `unreachable` when no response of the server arrived. */
export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Emits `unauthorized` when the server refuses the session. */
export const sessionEvents = new EventTarget();

export type Query = Record<string, string | number | undefined>;

export interface ToolNotes {
  warnings?: { code: string; message: string }[];
  degraded?: unknown[];
}

/** Omits empty values. */
export function appendQuery(path: string, query: Query): string {
  const entries = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return entries.length > 0 ? `${path}?${new URLSearchParams(entries).toString()}` : path;
}

/** `path` is relative, so that the page works under a proxy's path prefix. */
export async function sendRequest(
  method: string,
  path: string,
  { body, token }: { body?: object; token?: string } = {},
): Promise<Response> {
  const response = await fetch(path, {
    method,
    headers: { 'X-HQ-Console': '1', ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(
      method === 'GET' && !path.startsWith('v1/exports') ? READ_TIMEOUT_MS : ACTION_TIMEOUT_MS,
    ),
  }).catch(throwUnreachable);
  if (response.ok) return response;
  if (response.status === 401 && !token) sessionEvents.dispatchEvent(new Event('unauthorized'));
  const { error } = (await response.json().catch(() => ({}))) as { error?: ApiError };
  // Without our envelope, the response is a proxy's.
  throw new ApiError(error?.code ?? 'unreachable', error?.message ?? `HTTP ${response.status}`);
}

export async function getJson<Result>(path: string): Promise<Result> {
  return (await sendRequest('GET', path)).json().catch(throwUnreachable) as Promise<Result>;
}

export async function postJson<Result>(path: string, body: object = {}): Promise<Result> {
  return (await sendRequest('POST', path, { body })).json().catch(throwUnreachable) as Promise<Result>;
}

export async function callTool<Result>(tool: string, input: object): Promise<Result & ToolNotes> {
  return (await postJson<{ data: Result & ToolNotes }>(`v1/tools/${tool}`, input)).data;
}

export function toApiError(error: unknown): ApiError {
  return error instanceof ApiError ? error : new ApiError('error', String(error));
}

function throwUnreachable(error: Error): never {
  throw new ApiError('unreachable', error.message);
}
