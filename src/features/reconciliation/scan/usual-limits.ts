import { maxBy, pick } from 'es-toolkit';
import type { AccountLimits, AccountRecord, ServiceRecord } from '../../identity/link/records.js';

const LIMIT_FIELDS = ['trafficLimitBytes', 'trafficLimitStrategy', 'hwidDeviceLimit'] as const;
const MIN_ACCOUNT_COUNT = 5;
const MIN_SHARE = 0.8;

/** By `service_id`: each limit that most accounts of the tariff's active services share. SHM does not record them. */
export function findUsualLimits(
  services: readonly ServiceRecord[],
  listAccounts: (userServiceId: number) => AccountRecord[],
): Map<number | undefined, Partial<AccountLimits>> {
  const usualLimits = new Map<number | undefined, Partial<AccountLimits>>();
  const activeServices = services.filter(({ status }) => status === 'ACTIVE');
  for (const [tariffId, group] of Map.groupBy(activeServices, ({ service_id }) => service_id)) {
    const accounts = group.flatMap(({ user_service_id }) => listAccounts(user_service_id));
    if (accounts.length < MIN_ACCOUNT_COUNT) continue;
    const entries = LIMIT_FIELDS.flatMap((field) => {
      const groups = Map.groupBy(accounts, (account) => account[field]);
      const [value, sharing = []] = maxBy([...groups], ([, each]) => each.length) ?? [];
      return sharing.length >= accounts.length * MIN_SHARE ? [[field, value] as const] : [];
    });
    usualLimits.set(tariffId, Object.fromEntries(entries));
  }
  return usualLimits;
}

/** Only the limits that differ, or undefined if none does. */
export function compareLimits(
  account: AccountLimits,
  usual: Partial<AccountLimits> = {},
): Record<'limits' | 'usual_limits', Partial<AccountLimits>> | undefined {
  const fields = LIMIT_FIELDS.filter((field) => field in usual && usual[field] !== account[field]);
  return fields.length > 0 ? { limits: pick(account, fields), usual_limits: pick(usual, fields) } : undefined;
}
