export const NAME_PREFIX = 'HQVPN_';
export const LEGACY_NAME_PREFIX = 'us_';
export const STORAGE_PREFIX = 'vpn_mrzb_';

/** The panel's expiry is this much later than SHM's, so that a renewal arrives before access is removed. */
export const GRACE_MS = 1_260_000;

export const PROVISIONING_HOST = 'panel.example.com';
export const PROVISIONING_URL = `https://${PROVISIONING_HOST}/provision`;
export const PROVISIONING_HEADERS = { Authorization: 'Bearer EXAMPLE-provisioning-token' };

export function formatPanelDescription(userId: number, login: string): string {
  return `US_ID: ${userId}, ${login}`;
}
