import { registerCleanup } from '../hq.js';
import type { SystemsApi } from './systems-api.js';

/** Changes the panel's `hwidSettings` until the end of the test. */
export async function setDeviceSettings(api: SystemsApi, changes: object): Promise<void> {
  const { uuid, hwidSettings } = await api.requestPanelData('GET', 'subscription-settings');
  const saveSettings = (settings: object) =>
    api.requestPanelData('PATCH', 'subscription-settings', { uuid, hwidSettings: settings });
  registerCleanup({ close: () => saveSettings(hwidSettings) });
  await saveSettings({ ...hwidSettings, ...changes });
}
