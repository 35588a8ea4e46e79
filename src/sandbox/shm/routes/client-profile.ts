import { pick } from 'es-toolkit';
import { DAY_MS } from '../../units.js';
import type { ClientRow } from '../db/rows.js';
import { createInternalError, toRowsResult } from '../http/responses.js';
import type { ShmRouter } from '../http/shm-router.js';
import { toObject, toText, isJsonObject, getValueAtPath, type JsonObject } from '../json.js';
import { isSet } from '../list/list.js';
import type { ShmState } from '../shm-state.js';
import { parseShmTime } from '../time.js';

export function registerClientProfileRoutes(router: ShmRouter): void {
  const { shm } = router;

  router.get('/user/email', (params) =>
    toRowsResult(getEmailState(shm, router.requireClientOrAdmin(params))),
  );
  router.get('/user/otp', (params) =>
    toRowsResult(getOtpState(router.shm, router.requireClientOrAdmin(params, createInternalError()))),
  );
  router.get('/user/passkey', (params) => {
    const credentials = listPasskeys(router.requireClientOrAdmin(params, createInternalError()));
    return toRowsResult({ credentials, enabled: Number(credentials.length > 0) });
  });
  router.get('/user/password-auth', (params) => {
    const client = router.requireClientOrAdmin(params);
    return toRowsResult({
      otp_enabled: getOtpState(router.shm, client).enabled,
      passkey_enabled: Number(listPasskeys(client).length > 0),
      password_auth_disabled: Number(isSet(client.settings?.password_auth_disabled)),
    });
  });
  router.get('/user/referrals', (params) => {
    const { user_id } = router.requireClientOrAdmin(params);
    return toRowsResult({
      total: shm.clients.listRows().filter(({ partner_id }) => partner_id === user_id).length,
    });
  });
}

function getEmailState(shm: ShmState, { user_id, settings, login2, login }: ClientRow): JsonObject {
  if (!shm.isV3) {
    const email = [settings?.email, login2, login].find((candidate) =>
      /^\S+@\S+\.\w+$/.test(toText(candidate)),
    );
    return { email: email ?? null, email_verified: settings?.email_verified ?? 0 };
  }
  const account = shm.accounts.findRows('user_id', user_id).find(({ type }) => type === 'email');
  if (!account) return {};
  return {
    email: account.login,
    email_verified: getValueAtPath(account.settings, ['email', 'verified']) ?? 0,
  };
}

function getOtpState(shm: ShmState, { settings }: ClientRow): JsonObject {
  const { enabled, verified_at = null } = toObject(settings?.otp) ?? {};
  const verified = isSet(enabled) && shm.clock.now() - parseShmTime(toText(verified_at)) < DAY_MS;
  return {
    enabled: Number(isSet(enabled)),
    verified: Number(verified),
    required: Number(isSet(enabled) && !verified),
    last_verified: verified_at,
  };
}

function listPasskeys({ settings }: ClientRow): JsonObject[] {
  return [getValueAtPath(settings, ['passkey', 'credentials'])]
    .flat()
    .filter(isJsonObject)
    .map((credential) => pick(credential, ['id', 'name', 'created_at']));
}
