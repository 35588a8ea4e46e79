import { hash } from 'node:crypto';
import { stringify } from 'safe-stable-stringify';

/** SHA-256 in hex, of a string itself or of any other value's JSON with sorted keys. */
export function computeHash(value: unknown): string {
  return hash('sha256', typeof value === 'string' ? value : (stringify(value) ?? ''));
}
