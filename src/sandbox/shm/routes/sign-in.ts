import { createWrongPasswordError } from '../http/authenticate.js';
import { createJsonResponse, createApiError } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toText, getValueAtPath } from '../json.js';

export function registerSignInRoutes(router: ShmRouter): void {
  const { sessions, clients } = router.shm;

  router.post(
    '/user/auth',
    (params) => {
      if (sessions.isLockedOut()) throw createApiError(429, '429 Too Many Requests');
      const client = sessions.verifyPassword(toText(params.login), toText(params.password));
      if (!client) {
        sessions.recordFailure();
        throw createWrongPasswordError();
      }
      if (client.settings?.password_auth_disabled)
        throw createApiError(403, 'Password authentication is disabled.');
      if (getValueAtPath(client.settings, ['otp', 'enabled'])) {
        return createJsonResponse({ login: client.login, otp_required: 1, message: 'OTP token required' });
      }
      clients.updateRow(client, { last_login: router.shm.getCurrentTime() });
      return createJsonResponse({ id: sessions.openSession(client) });
    },
    { anonymous: true, required: ['login', 'password'] },
  );
}
