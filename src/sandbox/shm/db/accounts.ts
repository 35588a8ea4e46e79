import { omit } from 'es-toolkit';
import { toObject, toText, type JsonObject } from '../json.js';
import { toShmTime } from '../time.js';
import type { ShmDatabase } from './database.js';
import type { AccountRow, ClientRow } from './rows.js';

/** A `login` in email format gets the type `email`, regardless of `fields.type`. A duplicate is not inserted. */
export function addAccount(
  { accounts, clock }: ShmDatabase,
  userId: number,
  fields: JsonObject,
): AccountRow | undefined {
  const login = toText(fields.login).toLowerCase();
  const type = /^\S+@\S+\.\w+$/.test(login) ? 'email' : toText(fields.type ?? 'login');
  if (accounts.findRows('login', login).some((account) => account.type === type)) return undefined;
  const settings = {
    ...toObject(fields.settings),
    created: { date: toShmTime(clock.now()), ip: '127.0.0.1' },
  };
  return accounts.insertRow({ login, type, user_id: userId, settings });
}

/** The 3.0 migration of one client: logins become accounts, and `email` is removed from `settings`. */
export function moveLoginsToAccounts(db: ShmDatabase, client: ClientRow): void {
  const { user_id, settings } = client;
  db.accounts.insertRow({ login: client.login, type: 'login', user_id, settings: null });
  if (!settings) return;

  const telegram = toObject(settings.telegram);
  if (telegram?.user_id) {
    db.accounts.insertRow({
      login: toText(telegram.user_id),
      type: 'telegram',
      user_id,
      settings: { telegram },
    });
  }
  if (settings.email) {
    const login = toText(settings.email);
    db.accounts.insertRow({ login, type: 'email', user_id, settings: { email: { verified: '0' } } });
    client.settings = omit(settings, ['email']);
  }
}
