import type { Account } from '../../api/account.repository.js';
import { type Client, getPhones, getTelegramIds } from '../../api/client.repository.js';
import type { Identifier } from './identifier.js';

export const MATCH_TYPES = [
  'shm_user_id',
  'telegram_id',
  'login',
  'email',
  'phone',
  'telegram_name',
  'panel_account',
] as const;

export type MatchType = (typeof MATCH_TYPES)[number];

export interface ClientMatch {
  client: Client;
  /** Null for a substring match. */
  matchedBy: MatchType | null;
}

export function classifyClientMatch(
  client: Client,
  { logins, clientId, number, email, phone, telegramName }: Identifier,
): MatchType | null {
  const matchesAny = (expected: string | undefined, ...values: (string | null | undefined)[]): boolean =>
    values.some((value) => value && value.toLowerCase() === expected?.toLowerCase());
  const telegram = client.settings?.telegram;

  if (client.user_id === clientId) return 'shm_user_id';
  if (number && getTelegramIds(client).includes(number)) return 'telegram_id';
  if (logins.some((login) => matchesAny(login, client.login))) return 'login';
  if (matchesAny(email, client.login2, client.settings?.email)) return 'email';
  if (logins.some((login) => matchesAny(login, client.login2))) return 'login';
  if (phone && getPhones(client).some((storedPhone) => phone.matchesNumber(storedPhone))) return 'phone';
  return matchesAny(telegramName, telegram?.username, telegram?.login) ? 'telegram_name' : null;
}

export function classifyAccountMatch(account: Account | undefined): MatchType {
  if (account?.kind === 'telegram') return 'telegram_id';
  return account?.kind === 'email' || account?.kind === 'phone' ? account.kind : 'login';
}

export function matchesAccount(account: Account, { logins, number, phone }: Identifier): boolean {
  if (account.phone) return phone?.matchesNumber(account.phone) ?? false;
  if (account.telegram_id) return account.telegram_id === number;
  return logins.some((login) => login.toLowerCase() === account.login?.toLowerCase());
}
