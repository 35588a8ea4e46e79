import { isIPv6 } from 'node:net';

const CODE_SYNTAX = /[\s\p{C}`|;<>(){}\\]|\[%|&&|^\$[a-z_]+$/iu;
const ADDRESS = /:\/\/|[\p{L}\d]\.(?:\p{L}{2,24}|xn--[\w-]+)(?![\w-])|\d(?:\.\d{1,3}){3}/iu;

/** Whether `text` could be a command, a template expression or a network address. */
export function containsCodeOrAddress(text: string): boolean {
  return CODE_SYNTAX.test(text) || ADDRESS.test(text) || isIPv6(text.replace(/^\[|\](:\d+)?$/g, ''));
}

/** The code or address that `value` encodes, if any. A match may start in the middle of a base64 group. */
export function decodeActiveContent(value: string): { encoding: string; text: string } | undefined {
  if (!/^[\w+/=-]{16,}$/.test(value)) return undefined;
  const candidates = [
    ...(/^(?:[\da-f]{2})+$/i.test(value) ? [{ encoding: 'hex' as const, offset: 0 }] : []),
    ...[0, 1, 2, 3].map((offset) => ({ encoding: 'base64' as const, offset })),
  ];
  return candidates
    .map(({ encoding, offset }) => ({
      encoding,
      text: Buffer.from(value.slice(offset), encoding).toString(),
    }))
    .find(({ text }) => /^[\t\n\r -~]{12,}$/.test(text) && containsCodeOrAddress(text));
}
