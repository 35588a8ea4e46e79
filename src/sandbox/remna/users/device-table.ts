import { formatIsoTime } from '../iso-time.js';
import { PanelError } from '../panel-error.js';
import { toEpochMs, type DateInput } from './user-record.js';

export interface PanelDevice {
  hwid: string;
  userId: number;
  platform: string | null;
  osVersion: string | null;
  deviceModel: string | null;
  userAgent: string | null;
  requestIp: string | null;
  createdAt: string;
  updatedAt: string;
}

export interface NewDevice extends Partial<Omit<PanelDevice, 'userId' | 'createdAt' | 'updatedAt'>> {
  createdAt?: DateInput;
}

export class DeviceTable {
  private readonly devicesByUser = new Map<number, PanelDevice[]>();

  /** Ignores the user's limit, as a panel does until its HWID setting is switched on. */
  addDevice(userId: number, fields: NewDevice, now: number): PanelDevice {
    const userDevices = this.listByUser(userId);
    const hwid = fields.hwid ?? `EXAMPLE-HWID-${userId}-${userDevices.length + 1}`;
    if (userDevices.some((device) => device.hwid === hwid)) throw new PanelError('deviceExists');
    const createdAt = formatIsoTime(toEpochMs(fields.createdAt ?? now));
    const device: PanelDevice = {
      hwid,
      userId,
      platform: fields.platform ?? null,
      osVersion: fields.osVersion ?? null,
      deviceModel: fields.deviceModel ?? null,
      userAgent: fields.userAgent ?? null,
      requestIp: fields.requestIp ?? null,
      createdAt,
      updatedAt: createdAt,
    };
    const newestFirst = [device, ...userDevices].sort(
      (a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt),
    );
    this.devicesByUser.set(userId, newestFirst);
    return device;
  }

  listByUser(userId: number): readonly PanelDevice[] {
    return this.devicesByUser.get(userId) ?? [];
  }

  listRows(): PanelDevice[] {
    return [...this.devicesByUser.values()].flat();
  }

  removeDevice(userId: number, hwid: string): void {
    const others = this.listByUser(userId).filter((device) => device.hwid !== hwid);
    if (others.length === this.listByUser(userId).length) throw new PanelError('deviceNotFound');
    this.devicesByUser.set(userId, others);
  }

  removeByUser(userId: number): void {
    this.devicesByUser.delete(userId);
  }
}
