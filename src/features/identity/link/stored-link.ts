import { isPlainObject, uniq } from 'es-toolkit';
import * as z from 'zod';
import type { PanelUser } from '../../../remna/api/panel-user.schema.js';
import { listMarzbanUsernames } from '../../../shm/domain/identifiers/marzban-token.js';

/** The panel's response as saved in SHM storage, from which the customer's link is served. */
export interface StoredLink {
  username: string | null;
  /** Every copy of the link or of its id. Templates store several, and each app reads a different one. */
  copies: string[];
  /** The URLs in other fields, some of which may be copies too. */
  otherUrls: string[];
  /** Whether it has a field that only Remnawave returns. Marzban's response has `subscription_url` too. */
  isFromPanel: boolean;
  /** Whether it includes an encrypted Happ link, which is not among `copies`. */
  isEncrypted: boolean;
}

export type StoredLinkStatus = 'current' | 'legacy' | 'stale' | 'missing';

export const LINK_FIELDS = ['subscriptionUrl', 'subscription_url'] as const;
/** Where templates put the panel's record, if not at the top level. */
export const RECORD_FIELDS = ['response', 'user'] as const;

const COPY_FIELDS = new Set<string>([...LINK_FIELDS, 'shortUuid']);
const PANEL_FIELDS = new Set(['subscriptionUrl', 'shortUuid']);
const ENCRYPTED_LINK = 'happ://crypt';
export const MAX_STORED_DEPTH = 8;
const HTTP_URL = /https?:\/\/[^\s"'<>]+/g;
/** WireGuard and AmneziaWG, OpenVPN, and a key that is served without a subscription. */
const TUNNEL_CONFIG = /\[Interface\]|<ca>|\b(?:ss|ssconf|vpn|wireguard):\/\//;

const storedErrorSchema = z.union([
  z.object({ errorCode: z.string() }),
  z.object({ statusCode: z.number() }),
  z.object({ error: z.string() }),
]);

/** Null unless it names an account or holds a link: a script that ignores errors stores the error response instead. */
export function parseStoredLink(stored: unknown): StoredLink | null {
  if (stored === null || storedErrorSchema.safeParse(stored).success) return null;
  const fields = listTextFields(stored);
  const copies = fields
    .filter(([name, text]) => COPY_FIELDS.has(name) && !text.includes(ENCRYPTED_LINK))
    .map(([, text]) => text);
  if (typeof stored === 'string' && URL.canParse(stored.trim()) && /^https?:/.test(stored.trim()))
    copies.push(stored.trim());
  const username = findRecord(stored)?.username;
  const hasUsername = typeof username === 'string' && username !== '';
  const hasAnyLink = fields.some(([, text]) => text.includes('://')) && !isTunnelConfig(stored);
  if (!hasUsername && copies.length === 0 && !hasAnyLink) return null;
  return {
    username: hasUsername ? username : null,
    copies: uniq(copies),
    otherUrls: uniq(
      fields.flatMap(([name, text]) => (COPY_FIELDS.has(name) ? [] : (text.match(HTTP_URL) ?? []))),
    ),
    isFromPanel: fields.some(([name]) => PANEL_FIELDS.has(name)),
    isEncrypted: hasEncryptedLink(stored),
  };
}

/** Whether `stored` has one of the panel's link fields, which tells a link from other data with a URL in it. */
export function hasLinkField(stored: unknown): boolean {
  return listTextFields(stored).some(([name]) => COPY_FIELDS.has(name));
}

/** Happ's links are encrypted, so they can be neither compared nor rewritten. */
export function hasEncryptedLink(stored: unknown): boolean {
  return listTextFields(stored).some(([, text]) => text.includes(ENCRYPTED_LINK));
}

/** Whether `stored` is the configuration of a VPN that the panel does not serve. */
export function isTunnelConfig(stored: unknown): boolean {
  return !hasLinkField(stored) && listTextFields(stored).some(([, text]) => TUNNEL_CONFIG.test(text));
}

export function mergeStoredLinks(links: readonly StoredLink[]): StoredLink | null {
  if (links.length === 0) return null;
  return {
    username: links.find(({ username }) => username)?.username ?? null,
    copies: uniq(links.flatMap(({ copies }) => copies)),
    otherUrls: uniq(links.flatMap(({ otherUrls }) => otherUrls)),
    isFromPanel: links.some(({ isFromPanel }) => isFromPanel),
    isEncrypted: links.some(({ isEncrypted }) => isEncrypted),
  };
}

/** `legacy` is a Marzban link to `account`: the subscription page resolves it by name, so a revoke need not end it. */
export function getStoredLinkStatus(
  link: StoredLink | null,
  account: PanelUser | undefined,
): StoredLinkStatus {
  if (!link) return 'missing';
  if (!account) return 'stale';
  const outdated = listOutdatedCopies(link, account);
  if (outdated.length === 0) return 'current';
  const isLegacy = outdated.every((copy) => listMarzbanUsernames(getLinkId(copy)).includes(account.username));
  return isLegacy ? 'legacy' : 'stale';
}

export function listOutdatedCopies({ copies, otherUrls }: StoredLink, account: PanelUser): string[] {
  const { shortUuid, subscriptionUrl } = account;
  const base = subscriptionUrl.slice(0, subscriptionUrl.lastIndexOf('/') + 1);
  const isSubscriptionUrl = (url: string): boolean =>
    url.startsWith(base) && url.length === subscriptionUrl.length && /^[\w-]+$/.test(url.slice(base.length));
  return [...copies, ...otherUrls.filter(isSubscriptionUrl)].filter(
    (copy) =>
      !copy.split(/[/?#=&]|%2F|%3F|%23/i).includes(shortUuid) &&
      getLinkId(copy) !== getLinkId(subscriptionUrl),
  );
}

/** Whether an outdated URL differs from the panel's in more than its id, as a mirror's or a redirect's does. */
export function hasCustomUrl(link: StoredLink, account: PanelUser): boolean {
  return listOutdatedCopies(link, account).some(
    (copy) =>
      URL.canParse(copy) &&
      copy.replace(getLinkId(copy), () => account.shortUuid) !== account.subscriptionUrl,
  );
}

/** Whether the account's link was revoked, and `link` has a part that cannot be compared with the new one. */
export function mayBeRevoked({ copies, otherUrls, isEncrypted }: StoredLink, account: PanelUser): boolean {
  const isComparable = copies.length > 0 || otherUrls.some((url) => url.includes(account.shortUuid));
  return account.subRevokedAt !== null && (isEncrypted || !isComparable);
}

export function isLinkTo(link: StoredLink, account: PanelUser): boolean {
  return link.username === account.username || link.copies.some((copy) => copy.includes(account.shortUuid));
}

/** The last path segment of a link, which may be relative or the id alone. */
export function getLinkId(copy: string): string {
  return copy.split(/[?#]/)[0]?.split('/').findLast(Boolean) ?? '';
}

/** The panel's record within a stored value. */
function findRecord(stored: unknown): Record<string, unknown> | undefined {
  if (!isPlainObject(stored)) return undefined;
  return RECORD_FIELDS.map((field): unknown => stored[field]).find(isPlainObject) ?? stored;
}

/** Each non-empty string in `value`, with the name of its field. */
export function listTextFields(value: unknown, name = '', depth = 0): [name: string, text: string][] {
  if (typeof value === 'string') return value === '' ? [] : [[name, value]];
  if (typeof value !== 'object' || value === null || depth >= MAX_STORED_DEPTH) return [];
  return Object.entries(value).flatMap(([key, child]) => listTextFields(child, key, depth + 1));
}
