import { isEqual, sortBy, uniqWith } from 'es-toolkit';
import { parseEmailAddress } from '../../../common/email-address.js';
import type { AccountKey } from '../../../shm/api/account.repository.js';
import { ToolError } from '../../../toolkit/index.js';

/** Everything by which SHM recognises a client. It is stored, and holds no secret. */
export interface SignInState {
  login: string;
  /** Null from SHM 3, which ignores the column. */
  login2: string | null;
  /** `settings.email`. Null from SHM 3. */
  email: string | null;
  /** Of `settings.telegram`. */
  telegram_id: number | null;
  /** The login, email and Telegram accounts. Null before SHM 3. */
  accounts: AccountKey[] | null;
}

export type SignInAction = 'set_email' | 'set_login' | 'set_telegram';

export interface SignInChange {
  action: SignInAction;
  userId: number;
  from: SignInState;
  to: SignInState;
}

const TELEGRAM_LOGIN = /^@\d+$/;

const isEmail = (login: string | null): boolean => parseEmailAddress(login ?? '') !== undefined;

export function sortAccounts(accounts: AccountKey[]): AccountKey[] {
  return sortBy(uniqWith(accounts, isEqual), ['type', 'login']);
}

/** Returns `value` as SHM stores it. */
export function parseSignInValue(action: SignInAction, value: string): string {
  const text = value.trim().toLowerCase();
  const [parsed, expected] = {
    set_email: [parseEmailAddress(text), 'an email address'],
    set_login: [
      /^(?!\d+$)[\w.-]+$/.exec(text)?.[0],
      'Latin letters, digits, ".", "_" or "-", and not digits alone',
    ],
    set_telegram: [/^@?([1-9]\d{0,14})$/.exec(text)?.[1], 'a numeric Telegram id, not a username'],
  }[action];
  if (parsed) return parsed;
  throw new ToolError(
    'invalid_input',
    `value=${JSON.stringify(value)} for action=${action}: expected ${expected}`,
  );
}

/** Every address is replaced, since each one signs in or receives password resets. */
export function replaceEmail(state: SignInState, email: string): SignInState {
  const login = isEmail(state.login) ? email : state.login;
  if (state.accounts) {
    const kept = state.accounts.filter((account) => !isEmail(account.login));
    return { ...state, login, accounts: sortAccounts([...kept, { type: 'email', login: email }]) };
  }
  const isLogin2Free = !state.login2 || isEmail(state.login2);
  return { ...state, login, email, login2: isLogin2Free ? (login === email ? null : email) : state.login2 };
}

export function replaceLogin(state: SignInState, login: string): SignInState {
  if (state.accounts) {
    const kept = state.accounts.filter(
      (account) => account.type !== 'login' || account.login !== state.login.toLowerCase(),
    );
    return { ...state, login, accounts: sortAccounts([...kept, { type: 'login', login }]) };
  }
  const email = state.email ?? (isEmail(state.login) && !isEmail(state.login2) ? state.login : null);
  if (!TELEGRAM_LOGIN.test(state.login))
    return { ...state, login, email, login2: state.login2 === login ? null : state.login2 };
  // Before version 3, the bot finds a client only by `login` or `login2`.
  return {
    ...state,
    login,
    email: email ?? (isEmail(state.login2) ? state.login2 : null),
    login2: state.login,
  };
}

/** `username` is the old Telegram name, which SHM 2 accepts in `login2`. */
export function replaceTelegram(state: SignInState, id: number, username: string | null): SignInState {
  const oldIds = [
    state.telegram_id,
    ...(state.accounts ?? []).filter(isTelegram).map(({ login }) => login),
  ].map(String);
  // A bot registers the id behind a prefix: `@` by default before version 3, and none from it.
  const renameLogin = (login: string): string => {
    const [, prefix = '', oldId = ''] = /^(\D*)(\d+)$/.exec(login) ?? [];
    return prefix === '@' || oldIds.includes(oldId) ? `${prefix}${id}` : login;
  };
  const renamed = { ...state, login: renameLogin(state.login), telegram_id: id };
  if (state.accounts) {
    const kept = state.accounts
      .filter((account) => !isTelegram(account))
      .map(({ type, login }) => ({ type, login: renameLogin(login) }));
    return { ...renamed, accounts: sortAccounts([...kept, { type: 'telegram', login: String(id) }]) };
  }
  const email = state.email ?? (isEmail(state.login2) ? state.login2 : null);
  if (renamed.login !== `@${id}`) return { ...renamed, email, login2: `@${id}` };
  const isOldTelegram =
    TELEGRAM_LOGIN.test(state.login2 ?? '') || state.login2?.toLowerCase() === username?.toLowerCase();
  return { ...renamed, login2: isOldTelegram ? null : state.login2 };
}

function isTelegram({ type }: AccountKey): boolean {
  return type === 'telegram';
}

/** The names with which `state` signs in. A Telegram account is written as `@<id>`. */
export function listSignInNames({ login, login2, accounts }: SignInState): string[] {
  const names = accounts?.map((account) => (isTelegram(account) ? `@${account.login}` : account.login));
  return names ?? [login, login2].filter((name) => name !== null);
}
