import { domainToASCII } from 'node:url';
import { attempt, uniq } from 'es-toolkit';
import { parseEmailAddress } from '../common/email-address.js';
import { isPrivateHost, LOOPBACK } from './backend-url.js';
import { createTextSchema } from './value-types.js';

export interface SmtpUrl {
  host: string;
  port: number;
  /** With `implicit` and `starttls` the certificate is verified, and nothing is sent without TLS. */
  tlsMode: 'implicit' | 'starttls' | 'off';
  credentials?: { login: string; password: string };
}

export interface Mailbox {
  name: string;
  address: string;
}

const IMPLICIT_TLS_PORT = 465;
const SUBMISSION_PORT = 587;

export const botToken = createTextSchema(
  "a bot's token from BotFather, such as 123456:ABC-your-token",
  (text) => /^(?:bot)?(\d+:[\w-]{20,})$/i.exec(text)?.[1],
);

export function getBotId(token: string): string {
  return token.slice(0, token.indexOf(':'));
}

/** nodemailer never sees the URL itself, whose options could switch off certificate checks or run a program. */
export const smtpUrl = createTextSchema<SmtpUrl>(
  'a URL such as smtps://login:your-password@smtp.example.com, percent-encoded, with no option but ?tls=on, or ?tls=off for a private host',
  (text) => {
    const url = URL.parse(text);
    if (!url || !/^smtps?:$/.test(url.protocol) || !/^[\w.:[\]-]+$/.test(url.hostname)) return undefined;
    if (url.hash || !['', '/'].includes(url.pathname)) return undefined;
    const port = Number(url.port || (url.protocol === 'smtps:' ? IMPLICIT_TLS_PORT : SUBMISSION_PORT));
    const tlsMode = selectTlsMode(url, port);
    const [, decoded] = attempt(() => [url.username, url.password].map(decodeURIComponent));
    const [login, password] = decoded ?? [];
    if (!tlsMode || !decoded || Boolean(login) !== Boolean(password)) return undefined;
    const host = url.hostname.toLowerCase().replace(/^\[|\]$/g, '');
    return { host, port, tlsMode, credentials: login && password ? { login, password } : undefined };
  },
);

function selectTlsMode(url: URL, port: number): SmtpUrl['tlsMode'] | undefined {
  const [hostname, option] = [url.hostname.toLowerCase(), url.search.toLowerCase()];
  const isImplicit = url.protocol === 'smtps:' || port === IMPLICIT_TLS_PORT;
  if (option === '?tls=off') return !isImplicit && isPrivateHost(hostname) ? 'off' : undefined;
  if (option !== '' && option !== '?tls=on') return undefined;
  if (isImplicit) return 'implicit';
  return option === '' && LOOPBACK.test(hostname) ? 'off' : 'starttls';
}

export const mailbox = createTextSchema<Mailbox>(
  'one address, such as support@example.com or Example VPN <support@example.com>',
  (text) => {
    const [, name = '', bracketed = text] = /^"?([^<>"\p{Cc}]*?)"?\s*<(.*)>$/u.exec(text) ?? [];
    const address = parseEmailAddress(bracketed);
    return address === undefined ? undefined : { name, address };
  },
);

/** Domains in lower-case ASCII, and Telegram names as `@name`. */
export const messageDomains = createTextSchema(
  'a comma-separated list of domains and Telegram names, such as example.com,@example_bot',
  (text) => {
    const entries = text
      .split(/[\s,;]+/)
      .filter(Boolean)
      .map(parseMessageDomain);
    return entries.length > 0 && entries.every((entry) => entry !== undefined) ? uniq(entries) : undefined;
  },
);

function parseMessageDomain(text: string): string | undefined {
  const entry = text.toLowerCase().replace(/^https?:\/\/|^\*\.|[./]$/g, '');
  const telegramName = /^(?:@|t\.me\/)(\w+)$/.exec(entry)?.[1];
  if (telegramName) return `@${telegramName}`;
  // `domainToASCII` drops a path, which would allow the whole of a shared host.
  const domain = /[/\\?#]/.test(entry) ? '' : domainToASCII(entry);
  return /^([a-z\d-]+\.)+[a-z][a-z\d-]+$/.test(domain) ? domain : undefined;
}
