import { uniq } from 'es-toolkit';
import { SandboxClock } from '../clock.js';
import { ConnectionTable } from './activity/connection-table.js';
import { JobQueue } from './activity/job-queue.js';
import { createDefaultPageConfig, type PageConfig, type Snippet } from './activity/page-configs.js';
import { RequestHistory } from './activity/request-history.js';
import { UsageTable } from './activity/usage-table.js';
import { ApiTokens } from './api-tokens.js';
import { type DefaultSquads, populateDefaultFleet } from './fleet/default-fleet.js';
import type { HwidSettings } from './fleet/fleet-records.js';
import type { PanelNode } from './fleet/fleet-records.js';
import { Fleet } from './fleet/fleet.js';
import { PanelError } from './panel-error.js';
import { DeviceTable, type NewDevice, type PanelDevice } from './users/device-table.js';
import { PanelScheduler } from './users/panel-scheduler.js';
import { buildUser, type NewUser, type PanelUser, type UserChanges } from './users/user-record.js';
import * as rules from './users/user-rules.js';
import { UserTable } from './users/user-table.js';
import { type UserView, buildUserView } from './users/user-view.js';

export { PanelError };
export type { NewDevice, NewUser, PanelDevice, PanelUser, UserChanges, UserView };

export interface PanelOptions {
  clock?: SandboxClock;
  /** Silently caps the served page size. */
  maxPageSize?: number;
}

/** A simulated Remnawave panel. Methods throw `PanelError` where the real panel returns an error. */
export class PanelState {
  readonly clock: SandboxClock;
  readonly maxPageSize: number;
  readonly tokens = new ApiTokens();
  readonly token: string = this.tokens.issueToken(['*']);
  readonly users = new UserTable();
  readonly devices = new DeviceTable();
  readonly usage = new UsageTable();
  readonly requests = new RequestHistory();
  readonly connections = new ConnectionTable();
  readonly jobs = new JobQueue();
  readonly pageConfigs: PageConfig[] = [createDefaultPageConfig()];
  readonly snippets: Snippet[] = [];
  /** The panel's start-up flags, as `system/configuration` returns them. */
  readonly featureFlags = {
    cleanUsageHistory: false,
    disableUserUsageRecords: false,
    disableSrhRecords: false,
  };
  hwidSettings: HwidSettings = { enabled: false, fallbackDeviceLimit: 999, maxDevicesAnnounce: null };
  /** The time of the last report of each stopped process, by `instanceType`. */
  readonly stoppedProcesses = new Map<string, number>();
  readonly fleet = new Fleet();
  /** Called when a node is created, enabled or given another address. */
  onNodeConnectionAttempt?: (node: PanelNode) => void;
  onNodeListRead?: () => void;
  readonly squads: DefaultSquads;
  readonly scheduler: PanelScheduler;

  constructor({ clock = new SandboxClock(), maxPageSize = Infinity }: PanelOptions = {}) {
    this.clock = clock;
    this.maxPageSize = maxPageSize;
    this.squads = populateDefaultFleet(this.fleet, clock.startedAt);
    this.scheduler = new PanelScheduler(this.users, this.clock);
  }

  addToken(scopes: readonly string[]): string {
    return this.tokens.issueToken(scopes);
  }

  /** The user is in no squad unless given one. `createdAt` defaults to the clock's start, to stay deterministic. */
  addUser(fields: NewUser): PanelUser {
    const id = fields.id ?? this.users.allocateId();
    if (this.users.findByUsername(fields.username)) throw new PanelError('usernameTaken');
    if (fields.shortUuid && this.users.findByShortUuid(fields.shortUuid))
      throw new PanelError('shortUuidTaken');
    if (this.users.findById(id) || !this.canStore(fields)) throw new PanelError('userCreateFailed');
    const user = buildUser(id, fields, this.clock.startedAt);
    this.users.insertUser(user);
    return user;
  }

  requireUser(id: number): PanelUser {
    const user = this.users.findById(id);
    if (!user) throw new PanelError('userNotFound');
    return user;
  }

  /** Returns the API representation of `user`. */
  renderUser(user: PanelUser): UserView {
    return buildUserView(user, this.fleet);
  }

  /** Follows the rules of `PATCH users`, except that a past `expireAt` is allowed. */
  updateUser(id: number, requested: UserChanges): PanelUser {
    const user = this.requireUser(id);
    const changes = {
      ...requested,
      activeInternalSquads: uniq(requested.activeInternalSquads ?? user.activeInternalSquads),
    };
    if (!this.canStore(changes)) throw new PanelError('userUpdateFailed');
    return this.users.updateUser(user, () => rules.applyChanges(user, changes, this.clock.now()));
  }

  deleteUser(id: number): void {
    this.users.removeUser(this.requireUser(id));
    for (const table of [this.devices, this.usage, this.requests, this.connections]) table.removeByUser(id);
  }

  enableUser(id: number): PanelUser {
    const user = this.requireUser(id);
    rules.enableUser(user);
    return user;
  }

  disableUser(id: number): PanelUser {
    const user = this.requireUser(id);
    rules.disableUser(user);
    return user;
  }

  resetUserTraffic(id: number): PanelUser {
    const user = this.requireUser(id);
    rules.resetTraffic(user, this.clock.now());
    return user;
  }

  extendUser(id: number, days: number): PanelUser {
    const user = this.requireUser(id);
    rules.extendExpiry(user, days, this.clock.now());
    return user;
  }

  revokeUser(id: number, revocation: rules.Revocation = {}): PanelUser {
    const user = this.requireUser(id);
    const linkOwner = this.users.findByShortUuid(revocation.shortUuid ?? '') ?? user;
    if (linkOwner !== user && !revocation.revokeOnlyPasswords) throw new PanelError('userRevokeFailed');
    return this.users.updateUser(user, () => rules.revokeCredentials(user, revocation, this.clock.now()));
  }

  addDevice(userId: number, fields: NewDevice = {}): PanelDevice {
    return this.devices.addDevice(this.requireUser(userId).id, fields, this.clock.startedAt);
  }

  /** The API refuses a device at the limit, and unlike a subscription request it does not read 0 as unlimited. */
  isDeviceLimitReached({ id, externalSquadUuid, hwidDeviceLimit }: PanelUser): boolean {
    const squad = this.fleet.externalSquads.find(({ uuid }) => uuid === externalSquadUuid);
    const { enabled, fallbackDeviceLimit } = squad?.hwidSettings ?? this.hwidSettings;
    return enabled && this.devices.listByUser(id).length >= (hwidDeviceLimit ?? fallbackDeviceLimit);
  }

  /** Checks the constraints that the panel's database enforces and its request validation does not. */
  private canStore(fields: Omit<UserChanges, 'status'>): boolean {
    const squadUuids = fields.activeInternalSquads ?? [];
    return (
      Number.isInteger(fields.trafficLimitBytes ?? 0) &&
      Number.isInteger(fields.telegramId ?? 0) &&
      (fields.externalSquadUuid == null || this.fleet.externalSquadUuids.has(fields.externalSquadUuid)) &&
      this.fleet.findSquads(squadUuids).length === squadUuids.length
    );
  }
}
