import { PANEL_STATUSES, type PanelUser, type PanelUserState } from '../../api/panel-user.schema.js';

export const ACCESS_PROBLEMS = [
  'panel_user_disabled',
  'panel_user_expired',
  'quota_exhausted',
  'no_squad',
  'indeterminate',
] as const;

export type AccessProblem = (typeof ACCESS_PROBLEMS)[number];

export function hasKnownStatus({ status }: Pick<PanelUserState, 'status'>): boolean {
  return PANEL_STATUSES.some((known) => known === status);
}

/** Why `user` cannot connect. `status` is not enough: the panel's scheduler updates it up to 45 seconds late. */
export function findAccessProblem(user: PanelUser): AccessProblem | undefined {
  const isOverQuota =
    user.trafficLimitBytes > 0 && user.userTraffic.usedTrafficBytes >= user.trafficLimitBytes;
  if (user.status === 'DISABLED') return 'panel_user_disabled';
  if (user.status === 'EXPIRED' || Date.parse(user.expireAt) <= Date.now()) return 'panel_user_expired';
  if (user.status === 'LIMITED' || isOverQuota) return 'quota_exhausted';
  if (user.activeInternalSquads.length === 0) return 'no_squad';
  return hasKnownStatus(user) ? undefined : 'indeterminate';
}
