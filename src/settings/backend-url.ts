import ipaddr from 'ipaddr.js';
import * as z from 'zod';

const PRIVATE_RANGES = new Set(['loopback', 'private', 'uniqueLocal', 'carrierGradeNat']);
export const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;
const INTERNAL_NAME = /^[^.]+$|\.(localhost|local|internal|svc|lan|home\.arpa)$/;

export function isPrivateHost(hostname: string): boolean {
  const host = hostname.replace(/^\[|\]$|\.$/g, '');
  return ipaddr.isValid(host) ? PRIVATE_RANGES.has(ipaddr.process(host).range()) : INTERNAL_NAME.test(host);
}

/** A backend's address as people type or paste it, reduced to the root that routes are appended to. */
export function createUrlSchema(
  example: string,
  apiRoot: (path: string) => string,
  plainHttpTo: 'private' | 'loopback' = 'private',
): z.ZodType<string, string> {
  return z.string().transform((input, context) => {
    const url = parseAddress(input);
    const problem = url ? findUrlProblem(url, plainHttpTo) : 'expected an http(s) address';
    if (url && !problem) return url.origin + apiRoot(url.pathname.replace(/\/{2,}/g, '/').replace(/\/$/, ''));
    context.addIssue(`${problem}, such as ${example}`);
    return z.NEVER;
  });
}

export function toShmApiRoot(path: string): string {
  return /^.*?\/v\d+(?=\/|$)/.exec(path)?.[0] ?? `${path.replace(/\/shm$/, '')}/shm/v1`;
}

export function toPanelRoot(path: string): string {
  return path.replace(/\/(api|auth\/login|dashboard(\/[\w/-]*)?)$/i, '');
}

function parseAddress(input: string): URL | null {
  if (/^(https?:|\w+:\/\/)/i.test(input)) return URL.parse(input);
  const url = URL.parse(`https://${input}`);
  // With a port of its own, a private address is the application itself, which speaks no TLS.
  if (url?.port && isPrivateHost(url.hostname)) url.protocol = 'http:';
  return url && !/^https?$/i.test(url.hostname) ? url : null;
}

function findUrlProblem(url: URL, plainHttpTo: 'private' | 'loopback'): string | undefined {
  if (url.protocol !== 'http:' && url.protocol !== 'https:') return 'expected an http(s) address';
  if (url.username || url.password) return 'expected an address without credentials in it';
  if (url.search)
    return "expected an address without a query (a guard's cookie goes in the _HEADERS variable)";
  if (url.protocol === 'http:' && plainHttpTo === 'loopback' && !LOOPBACK.test(url.hostname))
    return 'expected https, or http on loopback';
  if (url.protocol === 'http:' && !isPrivateHost(url.hostname)) {
    return 'plain http carries credentials only to loopback, private and in-cluster (*.svc) hosts; expected https';
  }
  return undefined;
}
