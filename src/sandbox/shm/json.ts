export type JsonObject = Record<string, unknown>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export function getValueAtPath(root: unknown, path: readonly string[]): unknown {
  let value = root;
  for (const segment of path) value = isJsonObject(value) ? value[segment] : undefined;
  return value;
}

/** JSON as MySQL prints it, with a space after each colon and comma. */
export function formatMysqlJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(formatMysqlJson).join(', ')}]`;
  if (!isJsonObject(value) || typeof value.toJSON === 'function') return JSON.stringify(value ?? null);
  const members = Object.entries(value).map(
    ([key, item]) => `${JSON.stringify(key)}: ${formatMysqlJson(item)}`,
  );
  return `{${members.join(', ')}}`;
}

export function toText(value: unknown): string {
  if (typeof value === 'string') return value;
  if (typeof value === 'number') return String(value);
  if (typeof value === 'boolean') return value ? '1' : '0';
  return value == null ? '' : formatMysqlJson(value);
}

/** Perl and MySQL both read the leading digits of a text, and 0 when there are none. */
export function toNumber(value: unknown): number {
  return typeof value === 'number' ? value : Number.parseFloat(toText(value)) || 0;
}

export function toObject(value: unknown): JsonObject | null {
  return isJsonObject(value) ? value : null;
}

/** The database's collation ignores case and the dots of "ё". */
export function toCollationKey(text: string): string {
  return text.toLowerCase().replaceAll('ё', 'е');
}
