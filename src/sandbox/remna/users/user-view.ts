import type { Fleet } from '../fleet/fleet.js';
import { formatIsoTime, formatNullableIsoTime } from '../iso-time.js';
import { getCredentials, getSubscriptionUrl } from './user-credentials.js';
import type { Credentials, PanelUser, ResetStrategy, UserStatus } from './user-record.js';

/** A user as the API shows it. */
export interface UserView extends Credentials {
  id: number;
  username: string;
  status: UserStatus;
  trafficLimitBytes: number;
  trafficLimitStrategy: ResetStrategy;
  expireAt: string;
  telegramId: number | null;
  email: string | null;
  description: string | null;
  tag: string | null;
  hwidDeviceLimit: number | null;
  externalSquadUuid: string | null;
  lastTriggeredThreshold: number;
  subRevokedAt: string | null;
  lastTrafficResetAt: string | null;
  createdAt: string;
  updatedAt: string;
  subscriptionUrl: string;
  activeInternalSquads: { uuid: string; name: string }[];
  userTraffic: {
    usedTrafficBytes: number;
    lifetimeUsedTrafficBytes: number;
    onlineAt: string | null;
    lastConnectedNodeUuid: string | null;
    firstConnectedAt: string | null;
  };
}

export function buildUserView(user: PanelUser, fleet: Fleet): UserView {
  const credentials = getCredentials(user);
  return {
    id: user.id,
    shortUuid: credentials.shortUuid,
    username: user.username,
    status: user.status,
    trafficLimitBytes: user.trafficLimitBytes,
    trafficLimitStrategy: user.trafficLimitStrategy,
    expireAt: formatIsoTime(user.expireAt),
    telegramId: user.telegramId,
    email: user.email,
    description: user.description,
    tag: user.tag,
    hwidDeviceLimit: user.hwidDeviceLimit,
    externalSquadUuid: user.externalSquadUuid,
    trojanPassword: credentials.trojanPassword,
    vlessUuid: credentials.vlessUuid,
    ssPassword: credentials.ssPassword,
    lastTriggeredThreshold: 0,
    subRevokedAt: formatNullableIsoTime(user.subRevokedAt),
    lastTrafficResetAt: formatNullableIsoTime(user.lastTrafficResetAt),
    createdAt: formatIsoTime(user.createdAt),
    updatedAt: formatIsoTime(user.updatedAt),
    subscriptionUrl: getSubscriptionUrl(user),
    activeInternalSquads: fleet
      .findSquads(user.activeInternalSquads)
      .map(({ uuid, name }) => ({ uuid, name })),
    userTraffic: {
      usedTrafficBytes: user.usedTrafficBytes,
      lifetimeUsedTrafficBytes: user.lifetimeUsedTrafficBytes,
      onlineAt: formatNullableIsoTime(user.onlineAt),
      lastConnectedNodeUuid: user.lastConnectedNodeUuid,
      firstConnectedAt: formatNullableIsoTime(user.firstConnectedAt),
    },
  };
}
