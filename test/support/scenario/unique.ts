import { randomBytes, randomInt } from 'node:crypto';

/** Short enough for a tariff category, which holds 16 characters. */
export function generateUniqueName(): string {
  return `hq${randomBytes(5).toString('hex')}`;
}

export function generateTelegramId(): number {
  return randomInt(5_000_000_000, 7_000_000_000);
}

export function generatePhone(): string {
  return String(randomInt(9_000_000_000, 9_100_000_000)).replace(
    /(\d{3})(\d{3})(\d\d)(\d\d)/,
    '+7 ($1) $2-$3-$4',
  );
}
