import { uniq } from 'es-toolkit';
import * as z from 'zod';
import { markPersonal } from '../../../toolkit/index.js';
import type { Account } from '../../api/account.repository.js';
import { type Client, getPhones, getTelegramIds } from '../../api/client.repository.js';

export const CLIENT_SUMMARY = z.lazy(() => {
  const personalText = markPersonal(z.string()).nullable();
  const telegramId = markPersonal(z.number()).nullable();
  const account = z.object({
    kind: z.string(),
    type: z.string(),
    user_id: z.number(),
    login: personalText,
    email: personalText,
    phone: personalText,
    telegram_id: telegramId,
    verified: z.boolean().nullable(),
    primary: z.boolean().nullable(),
  });
  return z.object({
    user_id: z.number(),
    login: personalText,
    email: personalText,
    email_from: z.enum(['accounts', 'settings', 'login2', 'login']).nullable(),
    phones: markPersonal(z.array(z.string())),
    accounts: z.array(account).nullable().describe('Null before SHM 3, or when they were not read'),
    full_name: personalText,
    telegram_id: telegramId,
    balance: z.number(),
    bonus: z.number(),
    blocked: z.boolean(),
  });
});

export type ClientSummary = z.infer<typeof CLIENT_SUMMARY>;

export function toClientSummary(client: Client, accounts: Account[] | null = null): ClientSummary {
  const clientAccounts = accounts?.filter((account) => account.user_id === client.user_id) ?? null;
  const emails = [
    ['accounts', clientAccounts?.find((account) => account.email)?.email],
    ['settings', client.settings?.email],
    // After the move to accounts, `login2` is still returned but no longer updated.
    ['login2', clientAccounts ? null : client.login2],
    ['login', client.login],
  ] as const;
  const [emailFrom = null, email] =
    emails.find(([, address]) => /^[^@\s]+@[^@\s]+$/.test(address ?? '')) ?? [];
  return {
    user_id: client.user_id,
    login: client.login,
    email: email ?? null,
    email_from: emailFrom,
    phones: uniq([...getPhones(client), ...(clientAccounts ?? []).flatMap((account) => account.phone ?? [])]),
    accounts: clientAccounts,
    full_name: client.full_name,
    telegram_id:
      getTelegramIds(client)[0] ??
      clientAccounts?.find((account) => account.telegram_id)?.telegram_id ??
      null,
    balance: client.balance,
    bonus: client.bonus,
    blocked: client.block,
  };
}
