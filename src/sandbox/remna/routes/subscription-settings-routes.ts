import * as z from 'zod';
import type { PanelRouter } from '../http/panel-router.js';
import type { PanelState } from '../panel-state.js';

const SETTINGS_UUID = '00000000-0000-4000-8000-000000000001';

const updateBody = z.object({
  uuid: z.uuid(),
  hwidSettings: z
    .object({
      enabled: z.boolean(),
      fallbackDeviceLimit: z.number(),
      maxDevicesAnnounce: z.string().nullable(),
    })
    .optional(),
});

/** Only the device settings are simulated. */
export function registerSubscriptionSettingsRoutes(router: PanelRouter, state: PanelState): void {
  const path = '/subscription-settings';
  const renderSettings = (): object => ({
    uuid: SETTINGS_UUID,
    customResponseHeaders: { 'x-provider-token': 'EXAMPLE-header-token' },
    hwidSettings: state.hwidSettings,
  });
  router.registerRoute({ method: 'get', path, scope: 'subscription-settings:get' }, renderSettings);
  router.registerRoute({ method: 'patch', path, scope: 'subscription-settings:update' }, (request) => {
    state.hwidSettings = updateBody.parse(request.body).hwidSettings ?? state.hwidSettings;
    return renderSettings();
  });
}
