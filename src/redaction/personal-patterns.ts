import { isIP } from 'node:net';
import { REDACTED, type SensitivePattern } from './secret-patterns.js';

/** Personal data inside free text, where no field name identifies it. */
export const PERSONAL_PATTERNS: readonly SensitivePattern[] = [
  {
    name: 'email',
    pattern: /(?<![^\s@"'<>(),;:])[^\s@"'<>(),;:]+@[\p{L}\d-]{1,63}\.[\p{L}\d.-]+/gu,
    replace: () => REDACTED,
  },
  { name: 'phone', pattern: /(?<![\w:.])\+\d[\d ()-]{8,18}\d/g, replace: () => REDACTED },
  { name: 'ipv4', pattern: /(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)/g, replace: maskAddress },
  { name: 'ipv6', pattern: /(?<![\w:])[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}(?![\w:])/gi, replace: maskAddress },
];

function maskAddress(match: string): string {
  return isIP(match) ? REDACTED : match;
}
