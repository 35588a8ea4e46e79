export const USER_STATUSES = ['ACTIVE', 'DISABLED', 'LIMITED', 'EXPIRED'] as const;
export const RESET_STRATEGIES = ['NO_RESET', 'DAY', 'WEEK', 'MONTH', 'MONTH_ROLLING'] as const;

export type UserStatus = (typeof USER_STATUSES)[number];
export type ResetStrategy = (typeof RESET_STRATEGIES)[number];

/** A date, an ISO string or epoch milliseconds. */
export type DateInput = Date | string | number;

export interface Credentials {
  shortUuid: string;
  vlessUuid: string;
  trojanPassword: string;
  ssPassword: string;
}

/** Times are epoch milliseconds and credentials are derived on demand, to keep 200,000 rows small. */
export interface PanelUser {
  readonly id: number;
  readonly username: string;
  status: UserStatus;
  expireAt: number;
  trafficLimitBytes: number;
  trafficLimitStrategy: ResetStrategy;
  telegramId: number | null;
  email: string | null;
  description: string | null;
  tag: string | null;
  hwidDeviceLimit: number | null;
  externalSquadUuid: string | null;
  activeInternalSquads: readonly string[];
  usedTrafficBytes: number;
  lifetimeUsedTrafficBytes: number;
  onlineAt: number | null;
  firstConnectedAt: number | null;
  lastConnectedNodeUuid: string | null;
  lastTrafficResetAt: number | null;
  subRevokedAt: number | null;
  createdAt: number;
  updatedAt: number;
  linkRevision: number;
  passwordRevision: number;
  customCredentials: Partial<Credentials> | null;
}

type SettableField =
  | 'trafficLimitBytes'
  | 'trafficLimitStrategy'
  | 'telegramId'
  | 'email'
  | 'description'
  | 'tag'
  | 'hwidDeviceLimit'
  | 'externalSquadUuid'
  | 'activeInternalSquads';

export interface UserChanges extends Partial<Pick<PanelUser, SettableField>> {
  status?: 'ACTIVE' | 'DISABLED';
  expireAt?: DateInput;
}

export interface NewUser extends Partial<Pick<PanelUser, SettableField>>, Partial<Credentials> {
  username: string;
  expireAt: DateInput;
  id?: number;
  status?: UserStatus;
  usedTrafficBytes?: number;
  lifetimeUsedTrafficBytes?: number;
  onlineAt?: DateInput | null;
  firstConnectedAt?: DateInput | null;
  lastConnectedNodeUuid?: string | null;
  lastTrafficResetAt?: DateInput | null;
  createdAt?: DateInput;
}

export function toEpochMs(date: DateInput): number {
  return typeof date === 'number' ? date : new Date(date).getTime();
}

export function buildUser(id: number, fields: NewUser, now: number): PanelUser {
  const createdAt = toEpochMs(fields.createdAt ?? now);
  return {
    id,
    username: fields.username,
    status: fields.status ?? 'ACTIVE',
    expireAt: toEpochMs(fields.expireAt),
    trafficLimitBytes: fields.trafficLimitBytes ?? 0,
    trafficLimitStrategy: fields.trafficLimitStrategy ?? 'NO_RESET',
    telegramId: fields.telegramId ?? null,
    email: fields.email ?? null,
    description: fields.description ?? null,
    tag: fields.tag ?? null,
    hwidDeviceLimit: fields.hwidDeviceLimit ?? null,
    externalSquadUuid: fields.externalSquadUuid ?? null,
    activeInternalSquads: fields.activeInternalSquads ?? [],
    usedTrafficBytes: fields.usedTrafficBytes ?? 0,
    lifetimeUsedTrafficBytes: fields.lifetimeUsedTrafficBytes ?? fields.usedTrafficBytes ?? 0,
    onlineAt: toNullableEpochMs(fields.onlineAt),
    firstConnectedAt: toNullableEpochMs(fields.firstConnectedAt),
    lastConnectedNodeUuid: fields.lastConnectedNodeUuid ?? null,
    lastTrafficResetAt: toNullableEpochMs(fields.lastTrafficResetAt),
    subRevokedAt: null,
    createdAt,
    updatedAt: createdAt,
    linkRevision: 0,
    passwordRevision: 0,
    customCredentials: pickCustomCredentials(fields),
  };
}

function toNullableEpochMs(date: DateInput | null | undefined): number | null {
  return date == null ? null : toEpochMs(date);
}

function pickCustomCredentials(fields: NewUser): Partial<Credentials> | null {
  const { shortUuid, vlessUuid, trojanPassword, ssPassword } = fields;
  const hasCustomValue = shortUuid || vlessUuid || trojanPassword || ssPassword;
  return hasCustomValue ? { shortUuid, vlessUuid, trojanPassword, ssPassword } : null;
}
