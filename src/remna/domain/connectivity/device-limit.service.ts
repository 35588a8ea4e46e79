import { Injectable } from '@nestjs/common';
import type { ReadContext } from '../../../toolkit/index.js';
import { DeviceSettingsRepository } from '../../api/device-settings.repository.js';
import { DeviceRepository } from '../../api/device.repository.js';
import type { PanelUser } from '../../api/panel-user.schema.js';
import { skipIfScopeDenied } from './optional-check.js';

export interface DeviceUsage {
  used: number | null;
  limit: number;
  /** Null when the settings were not read. */
  enforced: boolean | null;
}

export interface DeviceCheck {
  /** `unchecked`: the token may not read the settings. `unread`: a read failed. */
  state: 'allowed' | 'reached' | 'unchecked' | 'unread';
  /** Absent when the account has no limit, or an unknown one. */
  usage?: DeviceUsage;
}

/** Determines whether the panel would refuse an account's next device. */
@Injectable()
export class DeviceLimitService {
  constructor(
    private readonly devices: DeviceRepository,
    private readonly settings: DeviceSettingsRepository,
  ) {}

  async checkLimit(context: ReadContext, user: PanelUser): Promise<DeviceCheck> {
    if (user.hwidDeviceLimit === 0) return { state: 'allowed' };
    const check = {
      subject: "the panel's device limit settings",
      scope: `subscription-settings:read${user.externalSquadUuid ? ' and external-squads:read' : ''}`,
    };
    const { ok, value: settings } = await context.readSource(
      check.subject,
      skipIfScopeDenied(context, check, this.settings.getSettings(user.externalSquadUuid)),
    );
    const limit = user.hwidDeviceLimit ?? (settings?.enabled ? settings.fallbackDeviceLimit : undefined);
    if (limit === undefined) return { state: settings ? 'allowed' : ok ? 'unchecked' : 'unread' };

    const { value: devices } = await context.readSource(
      'the device count',
      this.devices.listUserDevices(user.id),
    );
    const usage = { used: devices?.length ?? null, limit, enforced: settings?.enabled ?? null };
    if (usage.enforced === false) return { state: 'allowed', usage };
    if (usage.used === null) return { state: 'unread', usage };
    if (usage.used < limit) return { state: 'allowed', usage };
    return { state: ok ? 'reached' : 'unread', usage };
  }
}
