import { Decimal } from 'decimal.js';
import { attempt } from 'es-toolkit';

// Some clients send typed arguments as JSON strings. Each decoder returns any other value unchanged, for validation.

/** Accepts trailing zeros up to two decimal places, as in `99.90`: `1.000` could mean a thousand. */
export function decodeNumber(value: unknown): unknown {
  if (typeof value !== 'string') return value;
  const parsed = Number(value);
  const spellings = [String(parsed), parsed.toFixed(1), parsed.toFixed(2)];
  return Math.abs(parsed) <= Number.MAX_SAFE_INTEGER && spellings.includes(value) && isExact(value, parsed)
    ? parsed
    : value;
}

export function decodeBoolean(value: unknown): unknown {
  return value === 'true' || value === 'false' ? value === 'true' : value;
}

export function decodeArray(value: unknown): unknown {
  return decodeContainer(value, '[');
}

export function decodeObject(value: unknown): unknown {
  return decodeContainer(value, '{');
}

function decodeContainer(value: unknown, openingBracket: string): unknown {
  if (typeof value !== 'string' || !value.trimStart().startsWith(openingBracket)) return value;
  return attempt(() => parseLosslessJson(value))[1] ?? value;
}

/** Undefined when parsing rounds a number or drops a duplicate key. */
function parseLosslessJson(json: string): unknown {
  let isRounded = false;
  // The reviver is also called for the root, which has no key in `json`.
  let parsedKeyCount = -1;
  const parsed: unknown = JSON.parse(
    json,
    function inspectValue(
      this: unknown,
      _key: string,
      value: unknown,
      context?: { source: string },
    ): unknown {
      if (!Array.isArray(this)) parsedKeyCount++;
      if (typeof value === 'number' && context && !isExact(context.source, value)) isRounded = true;
      return value;
    },
  );
  const sourceKeyCount =
    json
      .replace(/\\./g, '')
      .replace(/"[^"]*"/g, '')
      .split(':').length - 1;
  return isRounded || parsedKeyCount !== sourceKeyCount ? undefined : parsed;
}

function isExact(source: string, parsed: number): boolean {
  return new Decimal(source).equals(parsed);
}
