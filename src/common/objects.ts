/** For keys that are data: `object[key]` would return an inherited member for `constructor`. */
export function getOwnValue(object: object | null | undefined, key: string): unknown {
  return object && Object.hasOwn(object, key) ? (object as Record<string, unknown>)[key] : undefined;
}
