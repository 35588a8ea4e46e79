export type FieldClass =
  /** Never shown. */
  | 'secret'
  /** A subscription link: its id is always masked, and only an operator sees its origin. */
  | 'link'
  /** About a person. */
  | 'personal'
  /** Upstream text, a remedy or a note, written for whoever runs the business. */
  | 'internal'
  | 'plain';

function toNameSet(list: string): Set<string> {
  return new Set(list.toLowerCase().split(/\s+/));
}

const SECRET_WORDS = /token|secret|key|passw|auth|cookie/;
const HARMLESS = toNameSet('showConnectionKeys svgLibraryKeys translationKeys changedKeys forbiddenKeys');
/** Hetzner's, in its exact spelling: the panel's `publicKey` is part of a working config. */
const HARMLESS_AS_SPELLED = toNameSet(
  'ssh_key ssh_keys public_key authoritative_nameservers cookie_name cookie_lifetime',
);
const CREDENTIALS =
  toNameSet(`vlessUuid links ssConfLinks cryptoLink subscriptionCryptoLink rawInbound sessionId
  shortIds proxyUrl backupCodes happ wssUrl`);
const LINKS = toNameSet('subscriptionUrl subscriptionLink shortUuid happLink subscriptionRequestUrl');
const PERSONAL = toNameSet(`login login1 login2 email emails phone phones fullName firstName lastName username
  telegramId telegramLogin telegramName chatId ip ips lastIp remoteIp clientIp requestIp ipAddress
  xForwardedFor userAgent subLastUserAgent ua hwid`);
const INTERNAL = toNameSet('error remedy comment description query suggested');

export function classifyField(name: string): FieldClass {
  if (HARMLESS_AS_SPELLED.has(name)) return 'plain';
  const key = name.toLowerCase().replace(/[\s_-]/g, '');
  if (CREDENTIALS.has(key) || key.startsWith('vpnmrzb')) return 'secret';
  if (SECRET_WORDS.test(key) && !HARMLESS.has(key)) return 'secret';
  if (LINKS.has(key)) return 'link';
  if (PERSONAL.has(key)) return 'personal';
  return INTERNAL.has(key) ? 'internal' : 'plain';
}

const STRICTEST_FIRST: FieldClass[] = ['secret', 'link', 'personal', 'internal'];

/** A dotted path is as sensitive as the most sensitive of its segments. */
export function classifyPath(path: string): FieldClass {
  const classes = path.split('.').map(classifyField);
  return STRICTEST_FIRST.find((each) => classes.includes(each)) ?? 'plain';
}

const LINK_HEAD_LENGTH = 24;

/** Keeps at most the link's origin: on a short domain, a fixed-length head would give away most of the id. */
export function maskLink(link: string): string {
  const origin = /^\w+:\/\/[\w.:-]+\//.exec(link)?.[0] ?? '';
  return `${origin.slice(0, LINK_HEAD_LENGTH)}********`;
}
