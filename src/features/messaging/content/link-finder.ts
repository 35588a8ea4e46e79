import { domainToASCII } from 'node:url';
import { uniq } from 'es-toolkit';
import { isPrivateHost } from '../../../settings/backend-url.js';
import type { Variables } from '../../../settings/variables.js';

const LABEL = String.raw`[\p{L}\p{N}\p{M}\p{So}_-]+`;
/** Only characters at which no client ends a link, so that a path cannot hide a second one. */
const PATH = String.raw`(?:/[\w./~%-]*)?`;

/**
 * What Telegram or a mail client may turn into a link. Any two letters pass for a top-level domain: a false match
 * costs an approval, and a list of them would go out of date.
 */
const LINK = new RegExp(
  [
    String.raw`(?<scheme>\b[a-z][a-z\d+-]{0,30}://(?=\S)|\bhttps?:(?=\S)|\b(?:tg|ton|mailto|tel):(?=\w))(?<authority>[^\s/?#]*)${PATH}`,
    String.raw`(?<![\p{L}\p{N}\p{M}\p{So}_-])(?<host>(?:${LABEL}\.)+(?:xn--[a-z\d-]+|[\p{L}\p{M}]{2,})|\d{1,3}(?:\.\d{1,3}){3})${PATH}`,
    String.raw`@(?<name>\w{3,})(?![\w-]*\.\p{L}{2})`,
  ].join('|'),
  'giu',
);
const TELEGRAM_PROFILE = /^(?:https?:\/\/)?t\.me\/(\w+)(?:\/[\w/]*)?\.*$/i;

/** Lists the links in `text`: a host in ASCII, a Telegram `@name`, or the scheme of any other URL. */
export function findLinks(text: string): string[] {
  // Browsers read these as a dot.
  const normalizedText = text.replace(/[。．｡]/g, '.');
  const links = normalizedText
    .matchAll(LINK)
    .map(({ 0: link, groups: { scheme, authority = '', host, name } = {} }) => {
      const telegramName = name ?? TELEGRAM_PROFILE.exec(link)?.[1];
      if (telegramName) return `@${telegramName.toLowerCase()}`;
      if (scheme && !/^https?:\/\/$/i.test(scheme)) return scheme.toLowerCase();
      return normalizeHost(host ?? authority.replace(/(:\d+)?[.,;:!)»"'…]*$/, ''));
    });
  return uniq(links.toArray());
}

/** What is not a plain host, such as one with a login before it, is quoted, so that it equals no allowed entry. */
function normalizeHost(host: string): string {
  const asciiHost = /[\\%]/.test(host) ? '' : domainToASCII(host);
  return /^[\w.-]+$/.test(asciiHost) ? asciiHost : `<${host.slice(0, 100)}>`;
}

/**
 * A listed domain covers its subdomains. The default is the exact hosts of SHM and the panel: a parent domain, or the
 * sender's, may be shared with strangers.
 */
export function isOperatorLink(link: string, values: Variables): boolean {
  const { HQ_MCP_MESSAGE_DOMAINS: entries, SHM_BASE_URL, REMNA_BASE_URL } = values;
  if (entries) return entries.some((entry) => link === entry || link.endsWith(`.${entry}`));
  return (
    !isPrivateHost(link) &&
    [SHM_BASE_URL, REMNA_BASE_URL].some((url) => URL.parse(url ?? '')?.hostname === link)
  );
}
