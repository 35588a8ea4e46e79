/** The value of a service's `next` that makes SHM remove it at expiry. */
export const END_AT_EXPIRY = -1;

/** SHM counts the second of `expire` as past. */
export function hasExpired({ expire }: { expire: string | null }): boolean {
  return expire !== null && Date.parse(expire) <= Date.now();
}
