import { homedir } from 'node:os';
import { isAbsolute } from 'node:path';
import { attempt, mapKeys } from 'es-toolkit';
import * as z from 'zod';

type FromText<T> = z.ZodType<T, string>;

/** A variable read by `parse`, which returns undefined for a value that it does not accept. */
export function createTextSchema<T>(expected: string, parse: (text: string) => T | undefined): FromText<T> {
  return z.string().transform((text, context) => {
    const value = parse(text);
    if (value !== undefined) return value;
    context.addIssue(`expected ${expected}`);
    return z.NEVER;
  });
}

export function integer(min: number, max: number): FromText<number> {
  return createTextSchema(`a whole number from ${min} to ${max}, in digits only`, (text) =>
    /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined,
  );
}

export function decimal(min: number, max: number): FromText<number> {
  return createTextSchema(`a number from ${min} to ${max}, with a dot for decimals`, (text) =>
    /^\d*\.?\d+$/.test(text) && Number(text) >= min && Number(text) <= max ? Number(text) : undefined,
  );
}

export function oneOf<const T extends string>(...choices: T[]): FromText<T> {
  return createTextSchema(choices.join(' or '), (text) =>
    choices.find((choice) => choice === text.toLowerCase()),
  );
}

export function matching(pattern: RegExp, expected: string): FromText<string> {
  return createTextSchema(expected, (text) => (pattern.test(text) ? text : undefined));
}

export function commaList(item: RegExp, expected: string): FromText<string[]> {
  return createTextSchema(`a comma-separated list of ${expected}`, (text) => {
    const items = text.split(/[\s,;]+/).filter(Boolean);
    return items.length > 0 && items.every((each) => item.test(each)) ? [...new Set(items)] : undefined;
  });
}

/** In CIDR notation; a single address gets its full prefix length. */
export const addressRanges = commaList(/./, 'IP addresses or CIDR ranges')
  .transform((items) =>
    items.map((item) => (item.includes('/') ? item : `${item}/${item.includes(':') ? 128 : 32}`)),
  )
  .refine(
    (ranges) => ranges.every((range) => z.union([z.cidrv4(), z.cidrv6()]).safeParse(range).success),
    'expected a comma-separated list of IP addresses or CIDR ranges',
  );

export const booleanText = z.stringbool({ error: 'expected true or false' });

export function someOf<const T extends string>(choices: readonly T[]): FromText<T[]> {
  const list = commaList(new RegExp(`^(${choices.join('|')})$`, 'i'), choices.join(', '));
  return list.transform((items) =>
    choices.filter((choice) => items.some((item) => item.toLowerCase() === choice)),
  );
}

/** A relative path would land in whichever project the MCP client started us in. */
export const absolutePath = createTextSchema('an absolute path', (text) => {
  const path = text.replace(/^~(?=$|[/\\])/, homedir());
  return isAbsolute(path) ? path : undefined;
});

export const timeZone = createTextSchema('an IANA time zone, such as Europe/Moscow', (text) => {
  const [, zone] = attempt(
    () => new Intl.DateTimeFormat('en', { timeZone: text }).resolvedOptions().timeZone,
  );
  return zone ?? undefined;
});

const OWN_HEADERS = new Set(['authorization', 'session-id', 'content-length', 'content-type', 'connection']);

export const extraHeaders = createTextSchema(
  `"Name: value" pairs separated by "; ", or a JSON object, without ${[...OWN_HEADERS].join(', ')}`,
  (text) => attempt(() => parseHeaders(text))[1] ?? undefined,
);

function parseHeaders(text: string): Record<string, string> | undefined {
  // A separator counts only before another header's name, since cookies contain semicolons too.
  const pairs = text.split(/\s*[\n;,|]\s*(?=[\w-]+:)/).map((line) => line.split(/\s*:\s*(.*)/s, 2));
  const given: unknown = text.startsWith('{') ? JSON.parse(text) : Object.fromEntries(pairs);
  const headers = z.record(z.string().regex(/^[\w-]+$/), z.string().regex(/^[\x20-\x7e]+$/)).parse(given);
  const lowerCased = mapKeys(headers, (_, name) => name.toLowerCase());
  return Object.keys(lowerCased).some((name) => OWN_HEADERS.has(name)) ? undefined : lowerCased;
}
