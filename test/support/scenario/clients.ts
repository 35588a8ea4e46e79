import { requireSuccess, type SystemsApi } from './systems-api.js';
import { generateUniqueName } from './unique.js';

export interface ClientDetails {
  login?: string;
  fullName?: string;
  email?: string;
  phone?: string;
  telegramId?: number;
  telegramName?: string;
  blocked?: boolean;
}

export interface ScenarioClient extends ClientDetails {
  userId: number;
  login: string;
}

export async function createClient(api: SystemsApi, details: ClientDetails): Promise<ScenarioClient> {
  const { email, phone, telegramId, telegramName, fullName = 'Scenario Client', blocked } = details;
  const login = details.login ?? (telegramId ? `@${telegramId}` : generateUniqueName());
  const { user_id } = await api.requestShmRow('PUT', '/admin/user', {
    body: { login, password: 'EXAMPLE-password' },
  });

  const hasAccounts =
    (await api.requestShm('GET', '/admin/user/accounts', { query: { user_id } })).status === 200;
  const telegram =
    telegramId || telegramName
      ? { user_id: telegramId, chat_id: telegramId, login: telegramName, username: telegramName }
      : undefined;
  const settings = { telegram, email: hasAccounts ? undefined : email };
  await api.requestShmRow('POST', '/admin/user', { body: { user_id, phone, full_name: fullName, settings } });

  if (hasAccounts) {
    if (email && email !== login) await addAccount(api, { user_id, login: email, type: 'email' });
    if (telegramId) {
      await addAccount(api, { user_id, login: String(telegramId), type: 'telegram', settings: { telegram } });
    }
  }
  if (blocked) await api.requestShmRow('POST', '/admin/user', { body: { user_id, block: 1 } });
  return { ...details, userId: user_id, login, fullName };
}

async function addAccount(api: SystemsApi, body: object): Promise<void> {
  const answer = await api.requestShm('PUT', '/admin/user/accounts', { body });
  // SHM 3.0 stores a Telegram account and then returns 409, because it cannot read it back.
  if (answer.status !== 409) requireSuccess('SHM PUT /admin/user/accounts', answer);
}
