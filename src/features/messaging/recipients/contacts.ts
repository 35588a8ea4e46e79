import { parseEmailAddress } from '../../../common/email-address.js';
import type { Account } from '../../../shm/api/account.repository.js';
import { type Client, getTelegramIds } from '../../../shm/api/client.repository.js';

export type Contact = { channel: 'telegram'; chatId: number } | { channel: 'email'; address: string };

/** A client's stored contacts, in the order in which they are tried. `accounts` is null before SHM 3. */
export function listContacts(client: Client, accounts: Account[] | null): Contact[] {
  const chatId = findChatId(client, accounts);
  const address = findEmailAddress(client, accounts);
  return [
    ...(chatId === undefined ? [] : [{ channel: 'telegram', chatId } as const]),
    ...(address === undefined ? [] : [{ channel: 'email', address } as const]),
  ];
}

/**
 * A customer can write any value to their `settings.telegram`. Only a private chat is accepted, so that nobody can
 * make the bot post in a group or a channel, whose ids are negative.
 */
function findChatId(client: Client, accounts: Account[] | null): number | undefined {
  const accountIds = (accounts ?? []).flatMap(({ telegram_id }) => telegram_id ?? []);
  return [...getTelegramIds(client), ...accountIds].find((id) => Number.isSafeInteger(id) && id > 0);
}

/** As SHM chooses: version 3 mails only a verified account, and version 2 the first of these fields that is an address. */
function findEmailAddress(
  { settings, login2, login }: Client,
  accounts: Account[] | null,
): string | undefined {
  const candidates = accounts?.filter(({ verified }) => verified).map(({ email }) => email) ?? [
    settings?.email,
    login2,
    login,
  ];
  return candidates.map((text) => parseEmailAddress(text ?? '')).find((address) => address !== undefined);
}
