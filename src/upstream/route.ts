import type * as z from 'zod';

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** Method and path in one literal, with `{name}` for a segment, so that the build can check it. */
export type Endpoint = `${Method} /${string}`;

/** What a request does upstream. A GET reads; any other method must say. */
export type RouteEffect = 'reads' | 'writes' | 'moves-money';

export interface Operation {
  endpoint: Endpoint;
  effect: RouteEffect;
  /** For a read whose failures the backend counts, such as a sign-in. */
  neverRetry?: boolean;
}

export interface Route<Body> extends Operation {
  /** The fields that we rely on. A response without them is a failed read; all others are dropped. */
  responseSchema: z.ZodType<Body>;
}

export function defineRoute<Body>(endpoint: `GET /${string}`, responseSchema: z.ZodType<Body>): Route<Body>;
export function defineRoute<Body>(
  endpoint: Endpoint,
  responseSchema: z.ZodType<Body>,
  effect: RouteEffect,
): Route<Body>;
export function defineRoute<Body>(
  endpoint: Endpoint,
  responseSchema: z.ZodType<Body>,
  effect: RouteEffect = 'reads',
): Route<Body> {
  return { endpoint, responseSchema, effect };
}

type QueryValue = string | number | boolean;

export interface RouteRequest {
  params?: Record<string, string | number>;
  /** A list repeats its parameter. */
  query?: Record<string, QueryValue | QueryValue[] | undefined>;
  body?: unknown;
  /** Bypasses the call's read deduplication. */
  fresh?: boolean;
}

export interface Target {
  method: Method;
  path: string;
  search: string;
}

/** Undefined when an argument would not stay inside its own path segment. */
export function resolveTarget(
  endpoint: Endpoint,
  { params = {}, query = {} }: RouteRequest,
): Target | undefined {
  if (!Object.values(params).every((value) => isOneSegment(String(value)))) return undefined;
  const [method, template] = endpoint.split(' ') as [Method, string];
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) => encodeURIComponent(params[name] ?? ''));
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []]
      .flat()
      .map((each) => `${encodeURIComponent(name)}=${encodeURIComponent(String(each).toWellFormed())}`),
  );
  return { method, path, search: pairs.length > 0 ? `?${pairs.join('&')}` : '' };
}

/** Proxies decode and normalise paths, so encoding a slash or a dot segment would not contain it. */
function isOneSegment(value: string): boolean {
  return value.isWellFormed() && !/^\.{0,2}$|[/\\\p{Cc}]|%(2f|5c|2e|25)/iu.test(value);
}
