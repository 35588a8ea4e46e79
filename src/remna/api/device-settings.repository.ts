import { Injectable } from '@nestjs/common';
import * as z from 'zod';
import { CachedValue } from '../../upstream/cached-value.js';
import { definePanelRoute } from './panel-route.js';
import { createListSchema, RemnaClient } from './remna.client.js';

const TTL_MS = 60_000;

const deviceSettingsSchema = z.object({ enabled: z.boolean(), fallbackDeviceLimit: z.number() });

// The other settings can hold secrets, such as response headers, and are dropped on parsing.
const GET_SETTINGS = definePanelRoute(
  'GET /api/subscription-settings',
  z.object({ hwidSettings: deviceSettingsSchema }),
);
const LIST_OVERRIDES = definePanelRoute(
  'GET /api/external-squads',
  createListSchema(
    'externalSquads',
    z.object({ uuid: z.string(), hwidSettings: deviceSettingsSchema.nullable() }),
  ),
);

export type DeviceSettings = z.infer<typeof deviceSettingsSchema>;

/** Whether the panel enforces device limits, and the limit of a user who has none. */
@Injectable()
export class DeviceSettingsRepository {
  private readonly panelSettings = new CachedValue(() => this.remna.call(GET_SETTINGS), TTL_MS);
  private readonly overrides = new CachedValue(() => this.remna.call(LIST_OVERRIDES), TTL_MS);

  constructor(private readonly remna: RemnaClient) {}

  /** An external squad's settings replace the panel's whole. */
  async getSettings(externalSquadUuid: string | null): Promise<DeviceSettings> {
    const override = externalSquadUuid ? await this.findOverride(externalSquadUuid) : undefined;
    return override ?? (await this.panelSettings.getValue()).hwidSettings;
  }

  private async findOverride(squadUuid: string): Promise<DeviceSettings | null | undefined> {
    const isRequested = ({ uuid }: { uuid: string }): boolean => uuid === squadUuid;
    const squad =
      (await this.overrides.getValue()).find(isRequested) ??
      (await this.overrides.getValue({ refresh: true })).find(isRequested);
    return squad?.hwidSettings;
  }
}
