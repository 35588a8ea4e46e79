import { escapeRegExp } from 'es-toolkit';
import type { Caller } from '../../toolkit/caller.js';

/** `de1.example.com` in any case, and `example.com` in lower case, but not `St.Petersburg`. */
const HOST_NAME = /(?:[a-z\d-]{1,63}\.){2,}[a-z]{2,63}\b/gi;
const DOMAIN = /[A-Za-z\d-]{1,63}\.[a-z]{2,63}\b/g;
const MASK = '<address>';

export type CallerProfile = Caller['profile'];

/** Masks hostnames in `name` for bots, since servers are often named by address. Redaction masks IP addresses. */
export function maskHostnames(name: string, profile: CallerProfile): string {
  return profile === 'bot' ? name.replace(HOST_NAME, MASK).replace(DOMAIN, MASK) : name;
}

/** Masks only the addresses of `servers`, for names that may legitimately contain the business's domain. */
export function createAddressMask(servers: { address: string }[]): (name: string) => string {
  const addresses = servers
    .flatMap(({ address }) => address.split(/[\s,]+/))
    .filter((address) => /[.:]/.test(address))
    .toSorted((a, b) => b.length - a.length);
  if (addresses.length === 0) return (name) => name;
  const pattern = new RegExp(addresses.map(escapeRegExp).join('|'), 'gi');
  return (name) => name.replace(pattern, MASK);
}
