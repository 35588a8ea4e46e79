import { compact, pick, uniq } from 'es-toolkit';
import { stripInvisible } from '../../../redaction/visible-text.js';
import { extractShortUuids, extractTelegramTarget, isSubscriptionId } from './links.js';
import { parsePhone, type Phone } from './phone.js';

/** Every interpretation of a query. For example, digits can be a client id, a Telegram id or a phone. */
export interface Identifier {
  /** Normalised, for a substring search. Empty for a labelled id, and for a subscription link, which is a secret. */
  text: string;
  /** Exact SHM logins. */
  logins: string[];
  clientId?: number;
  /** A Telegram id. */
  number?: number;
  email?: string;
  phone?: Phone;
  telegramName?: string;
  username?: string;
  shortUuids: string[];
}

type Field = keyof Identifier;

const EMPTY: Identifier = { text: '', logins: [], shortUuids: [] };
const TELEGRAM_FIELDS: Field[] = ['text', 'number', 'phone', 'telegramName'];

/** The interpretations that each label allows. An unknown label stays in the text: `order: 42` is not client 42. */
const LABELS: [pattern: RegExp, fields: Field[]][] = [
  [/^(?:(?:shm[ _]user|shm|client|customer)[ _-]?id|id клиента)$/i, ['clientId']],
  // Telegram bots show the Telegram id under the same labels.
  [/^(?:(?:user[ _-]?)?id|ид|айди|id пользователя)$/i, ['clientId', 'number']],
  [/^(?:(?:telegram|tg|chat)[ _-]?id|(?:telegram|tg|тг|телеграмм?)(?: id)?)$/i, TELEGRAM_FIELDS],
  [/^(?:phone(?: number)?|tel|mobile|тел\.?|(?:номер )?телефона?)$/i, ['text', 'phone']],
  [/^(?:e-?mail|mail|mailto|почта)$/i, ['text', 'email']],
  [/^(?:login|логин)$/i, ['text', 'logins', 'email', 'username']],
  [/^(?:username|ник)$/i, ['text', 'logins', 'telegramName', 'username']],
  [/^(?:(?:full )?name|имя|фио)$/i, ['text']],
  [/^(?:sub(?:scription)?(?: id)?|short[ _]?uuid|link|подписка|ссылка)$/i, ['shortUuids']],
];

/** A space alone ends a label only before a value that cannot be the rest of a name. */
const LABELLED_VALUE = /^(\p{L}[\p{L} ._-]{0,19}?)(?: ?[:=#№] ?(?!\/\/)#?| (?=[\d+@(]))(.+)$/u;
const EXPLICIT_ID = /^[#№] ?(\d{1,15})$/;
/** Digits after a leading zero are a phone with its trunk prefix. */
const NUMBER = /^(?:@|id)?([1-9]\d{0,14})$/i;
/** One address, alone or after a display name. */
const EMAIL = /^(?:[^<>]*<)?([^\s@<>]+@[^\s@<>]+\.[^\s@<>]+)>?$/;

export async function parseIdentifier(query: string): Promise<Identifier> {
  const text = trimPunctuation(stripInvisible(query).replace(/\s+/g, ' '));
  const clientId = Number(EXPLICIT_ID.exec(text)?.[1]);
  if (clientId) return { ...EMPTY, clientId };

  const [, label = '', value = ''] = LABELLED_VALUE.exec(text) ?? [];
  const fields = LABELS.find(([pattern]) => pattern.test(label))?.[1];
  return fields ? parseLabelledValue(text, trimPunctuation(value), fields) : parseValue(text);
}

export function isEmptyIdentifier({ text, clientId, number, shortUuids }: Identifier): boolean {
  return !text && !clientId && !number && shortUuids.length === 0;
}

async function parseLabelledValue(text: string, value: string, fields: Field[]): Promise<Identifier> {
  const parsed = await parseValue(value);
  // A link determines its own type.
  if (value.includes('/')) return parsed;
  // Customers also call their login or subscription an id.
  if (fields.includes('clientId') && !parsed.number) return parsed;
  const identifier = restrictFields(
    { ...parsed, shortUuids: isSubscriptionId(value) ? [value] : [] },
    fields,
  );
  // Some bots register logins such as `tg:123`.
  const isPossibleLogin = !text.includes(' ') && identifier.shortUuids.length === 0;
  return isPossibleLogin ? { ...identifier, logins: [...identifier.logins, text] } : identifier;
}

async function parseValue(text: string): Promise<Identifier> {
  const telegramTarget = extractTelegramTarget(text);
  if (telegramTarget) {
    const target = await parseValue(telegramTarget.replace(/^(?!\+)/, '@'));
    return restrictFields(target, TELEGRAM_FIELDS);
  }
  const linkIds = extractShortUuids(text);
  if (linkIds) return { ...EMPTY, shortUuids: linkIds };

  const number = Number(NUMBER.exec(text)?.[1]) || undefined;
  const email = EMAIL.exec(text)?.[1];
  const phone = await parsePhone(text);
  const telegramName = /^@?([a-z]\w{2,31})$/i.exec(text)?.[1];
  return {
    text: email ?? text,
    logins: uniq(compact([email ?? text, telegramName, ...(phone?.logins ?? [])])),
    clientId: /^\d/.test(text) ? number : undefined,
    number,
    email,
    phone,
    telegramName,
    username: /^@?([\w-]{3,36})$/.exec(text)?.[1],
    shortUuids: isSubscriptionId(text) && !number ? [text] : [],
  };
}

/** Keeps only `fields`, and the logins that are a notation of one of them. */
function restrictFields(identifier: Identifier, fields: Field[]): Identifier {
  const restricted: Identifier = { ...EMPTY, ...pick(identifier, fields) };
  const { logins, email, phone, telegramName } = restricted;
  return {
    ...restricted,
    logins: uniq(compact([...logins, email, telegramName && `@${telegramName}`, ...(phone?.logins ?? [])])),
  };
}

function trimPunctuation(text: string): string {
  return text
    .trim()
    .replace(/[.,;]$/, '')
    .replace(/^["'“‘«`<(](.*)["'”’»`>)]$/, '$1')
    .trim();
}
