import type { PanelUser, PanelUserState } from '../../../remna/api/panel-user.schema.js';
import type { ServiceState } from '../../../shm/api/service.repository.js';

/** A scan holds a record for every service and panel user, so records keep only the compared fields. */
export interface ServiceRecord extends Omit<ServiceState, 'expire'> {
  expiresAt: number | null;
  service_id?: number;
}

export type AccountLimits = Pick<PanelUser, 'trafficLimitBytes' | 'trafficLimitStrategy' | 'hwidDeviceLimit'>;

export interface AccountRecord
  extends Pick<PanelUserState, 'id' | 'username' | 'status' | 'telegramId' | 'tag'>, AccountLimits {
  hasSquad: boolean;
  wasRevoked: boolean;
  expiresAt: number;
  /** The client that its description names. */
  ownerHint?: number;
  telegramHint?: number;
}

export function toServiceRecord({
  user_service_id,
  user_id,
  status,
  category,
  parent,
  expire,
  service_id,
}: ServiceState & { service_id?: number }): ServiceRecord {
  return {
    user_service_id,
    user_id,
    status,
    category,
    parent,
    service_id,
    expiresAt: expire === null ? null : Date.parse(expire),
  };
}

/** The panel's expiry job updates the status with a delay. */
export function getEffectiveStatus(status: string, expiresAt: number): string {
  return status === 'ACTIVE' && expiresAt <= Date.now() ? 'EXPIRED' : status;
}

export function toAccountRecord(user: PanelUser): AccountRecord {
  const { id, username, status, telegramId, tag, expireAt, description } = user;
  const expiresAt = Date.parse(expireAt);
  return {
    id,
    username,
    status: getEffectiveStatus(status, expiresAt),
    telegramId,
    tag,
    expiresAt,
    trafficLimitBytes: user.trafficLimitBytes,
    trafficLimitStrategy: user.trafficLimitStrategy,
    hwidDeviceLimit: user.hwidDeviceLimit,
    hasSquad: user.activeInternalSquads.length > 0,
    wasRevoked: user.subRevokedAt !== null,
    ownerHint: Number(/US_ID:\s{0,4}(\d{1,15})/.exec(description ?? '')?.[1]) || undefined,
    telegramHint: telegramId ?? (Number(/(?<![\w.])@(\d{5,15})\b/.exec(description ?? '')?.[1]) || undefined),
  };
}
