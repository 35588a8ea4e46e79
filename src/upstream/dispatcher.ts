import { memoize } from 'es-toolkit';
import ipaddr from 'ipaddr.js';
import type { Dispatcher, Pool } from 'undici';

/** A dispatcher for `origin` that honours HTTP_PROXY, HTTPS_PROXY and NO_PROXY, except for loopback. */
export async function createDispatcher(origin: string, options: Pool.Options = {}): Promise<Dispatcher> {
  // Loaded on first use, which keeps it out of start-up.
  const { default: undici } = await import('undici');
  const [httpProxy, httpsProxy] = [readProxyUrl('http_proxy'), readProxyUrl('https_proxy')];
  if (!(httpProxy || httpsProxy) || isLoopback(new URL(origin))) return new undici.Pool(origin, options);
  return new undici.EnvHttpProxyAgent({
    httpProxy,
    httpsProxy,
    allowH2: options.allowH2,
    // Without a factory, undici drops `options` for the plain HTTP requests that it forwards.
    factory: (target, defaults: Pool.Options) => new undici.Pool(target, { ...defaults, ...options }),
  });
}

const getSharedDispatcher = memoize((origin: string) => createDispatcher(origin));

/** `fetch` with the proxy rules of `createDispatcher`. */
export async function fetchWithProxy(url: string, init: RequestInit): Promise<Response> {
  const dispatcher = await getSharedDispatcher(new URL(url).origin);
  return fetch(url, { ...init, dispatcher } as unknown as RequestInit);
}

/** As in curl, the lower-case variable takes precedence, and the scheme defaults to http. Empty when unset. */
function readProxyUrl(name: string): string {
  const value = process.env[name]?.trim() || process.env[name.toUpperCase()]?.trim() || '';
  return value === '' || value.includes('://') ? value : `http://${value}`;
}

function isLoopback({ hostname }: URL): boolean {
  const host = hostname.replace(/^\[|\]$/g, '');
  return ipaddr.isValid(host)
    ? ipaddr.process(host).range() === 'loopback'
    : /(^|\.)localhost\.?$/.test(host);
}
