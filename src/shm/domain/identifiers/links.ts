import { compact, uniq } from 'es-toolkit';
import { listMarzbanUsernames } from './marzban-token.js';

/** The panel accepts a custom subscription id of any length. */
const SHORT_UUID = /^[\w-]{1,64}$/;

const MIN_GENERATED_ID_LENGTH = 12;
const MAX_SHORT_UUIDS = 4;
const FORMAT_SUFFIX = /\/(?:info|raw|json|v2ray-json|clash|mihomo|stash|singbox(?:-legacy)?)\/?$/i;
const TELEGRAM_LINK =
  /^(?:(?:https?:\/\/)?(?:www\.)?(?:t|telegram)\.me\/@?|tg:\/\/(?:resolve\?(?:domain=|(?=phone=))|user\?id=))(?:phone=)?(\+?\w+)\/?(?:[?&#]\S*)?$/i;
const TELEGRAM_HOST = /^(?:www\.)?(?:t|telegram)\.me$/;

/** The name, `+` and phone, or id in a link to a Telegram profile. */
export function extractTelegramTarget(text: string): string | undefined {
  const target = TELEGRAM_LINK.exec(text)?.[1];
  return target && /\?phone=\d/i.test(text) ? `+${target}` : target;
}

/** The subscription ids in the URLs of `text`. Undefined when it has no URL. */
export function extractShortUuids(text: string): string[] | undefined {
  const urls = extractUrls(text);
  if (urls.length === 0) return undefined;
  const shortUuids = urls.filter(({ hostname }) => !TELEGRAM_HOST.test(hostname)).flatMap(listPathIds);
  return uniq(shortUuids).slice(0, MAX_SHORT_UUIDS);
}

/** Accepts a URL wrapped in an app's own scheme, percent-encoded or not, and a URL without a scheme. */
function extractUrls(text: string): URL[] {
  const unwrapped = text.replace(/%3A/gi, ':').replace(/%2F/gi, '/');
  const addresses = unwrapped.match(/https?:\/\/[^\s&,;]+/gi) ?? [
    /^[\w.-]+\.\w+(:\d+)?\/\S+$/.test(text) ? `https://${text}` : text,
  ];
  return compact(
    addresses.filter((address) => /^\w+:\/\//.test(address)).map((address) => URL.parse(address)),
  );
}

/** A short segment is an id only in the last position: a prefix such as `/vpn/` could be another customer's id. */
function listPathIds({ pathname }: URL): string[] {
  const segments = compact(pathname.replace(FORMAT_SUFFIX, '').split('/'));
  const longSegments = segments.filter(({ length }) => length >= MIN_GENERATED_ID_LENGTH);
  return [...longSegments.slice(-2), ...segments.slice(-1)].filter(isSubscriptionId);
}

/** Marzban's older links carry a JWT, which is longer than the panel's ids and has dots. */
export function isSubscriptionId(text: string): boolean {
  return SHORT_UUID.test(text) || (/^[\w.-]+$/.test(text) && listMarzbanUsernames(text).length > 0);
}
